//! When stations and buffers that rank their loads choose, and which moves wait for them.

use diorama_ir::{ElementId, Kind};

use super::World;
use super::moves::{Move, Search};
use super::usage::Usage;

/// What a sender would do, if no buffer had a choice to make.
struct Intent {
    sender: ElementId,
    next: Option<Move>,
    turned_away_by: Vec<ElementId>,
}

impl World<'_> {
    /// One for each element, in written order.
    fn intents(&self) -> Vec<Intent> {
        let intent = |(sender, _)| {
            let search = Search::default();
            let next = self.move_from(sender, &search);
            Intent {
                sender,
                next,
                turned_away_by: search.turned_away_by.into_inner(),
            }
        };
        self.elements().map(intent).collect()
    }

    fn is_ranking_buffer(&self, id: ElementId) -> bool {
        matches!(self.kind(id), Kind::Buffer(_)) && self.is_ranking(id)
    }

    /// Whether it is a buffer that leaves its move until step 4, because it turns no load away.
    fn puts_off_move(&self, id: ElementId, intents: &[Intent]) -> bool {
        self.is_ranking_buffer(id)
            && !intents
                .iter()
                .any(|intent| intent.turned_away_by.contains(&id))
    }

    /// Whether a sender's move waits for a buffer, in either of the two ways.
    fn waits_for_buffer(&self, intent: &Intent, intents: &[Intent]) -> bool {
        let Some(own) = &intent.next else {
            return false;
        };
        let will_have_room =
            |id: &ElementId| self.is_ranking_buffer(*id) && intents[id.index()].next.is_some();
        if intent.turned_away_by.iter().any(will_have_room) {
            self.note(Usage::SenderWaitsForFullBuffer);
            return true;
        }
        let search = Search {
            only_target: Some(self.target(own)),
            ..Search::default()
        };
        let rivals = self
            .elements()
            .filter(|(id, _)| *id != intent.sender && self.is_ranking_buffer(*id));
        let mut rival_moves = rivals.filter_map(|(id, _)| self.move_from(id, &search));
        let is_beaten = rival_moves.any(|rival| self.precedence(&rival) < self.precedence(own));
        self.note_if(is_beaten, Usage::MoveWaitsForBuffer);
        is_beaten
    }

    /// The moves that compete in step 3.
    pub(super) fn prompt_moves(&self) -> Vec<Move> {
        let intents = self.intents();
        let is_prompt = |intent: &&Intent| {
            !self.puts_off_move(intent.sender, &intents) && !self.waits_for_buffer(intent, &intents)
        };
        intents
            .iter()
            .filter(is_prompt)
            .filter_map(|intent| intent.next.clone())
            .collect()
    }

    pub(super) fn choose_by_rank(&mut self) -> bool {
        if !self.elements().any(|(id, _)| self.is_ranking(id)) {
            return false;
        }
        let intents = self.intents();
        let mut first_that_waits = None;
        for intent in &intents {
            let id = intent.sender;
            let has_several = self.state(id).waiting.len() > 1;
            if !self.is_ranking(id) {
                continue;
            }
            if let Kind::Station(_) = self.kind(id) {
                if self.serve_one(id) {
                    self.note_if(has_several, Usage::StationChoosesAmongSeveral);
                    return true;
                }
            } else if self.waits_for_buffer(intent, &intents) {
                first_that_waits = first_that_waits.or(intent.next.clone());
            } else if let Some(next) = intent.next.clone() {
                self.note_if(has_several, Usage::BufferChoosesAmongSeveral);
                self.make_move(next);
                return true;
            }
        }
        let Some(next) = first_that_waits else {
            return false;
        };
        self.make_move(next);
        true
    }
}
