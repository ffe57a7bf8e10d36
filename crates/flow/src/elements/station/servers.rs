//! The servers of a station, as a slice.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use diorama_ir::ElementId;

use super::server::Server;
use crate::services::resources::claim::ClaimId;

/// The servers of a station. A single one lies in the station itself, which spares each event a
/// look far off in memory.
#[repr(C)]
pub struct Servers {
    several: Box<[Server]>,
    single: [Server; 1],
}

impl Servers {
    /// `claim_for` gives each server its claim on the resources, if the station needs any.
    pub fn new(
        station: ElementId,
        count: u32,
        mut claim_for: impl FnMut(u32) -> Option<ClaimId>,
    ) -> Servers {
        let mut server = |number| Server::new(station, number, claim_for(number));
        if count > 1 {
            Servers {
                several: (0..count).map(server).collect(),
                single: [Server::new(station, 0, None)],
            }
        } else {
            Servers {
                several: Box::default(),
                single: [server(0)],
            }
        }
    }

    /// Adds servers after the last.
    pub fn extend(&mut self, station: ElementId, more: Vec<Server>) {
        let mut all = std::mem::take(&mut self.several).into_vec();
        if all.is_empty() {
            all.push(std::mem::replace(
                &mut self.single[0],
                Server::new(station, 0, None),
            ));
        }
        all.extend(more);
        self.several = all.into();
    }
}

impl Index<usize> for Servers {
    type Output = Server;

    #[inline(always)]
    fn index(&self, number: usize) -> &Server {
        debug_assert!(number < self.len());
        self.several.get(number).unwrap_or(&self.single[0])
    }
}

impl IndexMut<usize> for Servers {
    #[inline(always)]
    fn index_mut(&mut self, number: usize) -> &mut Server {
        debug_assert!(number < self.len());
        self.several.get_mut(number).unwrap_or(&mut self.single[0])
    }
}

impl Deref for Servers {
    type Target = [Server];

    #[inline(always)]
    fn deref(&self) -> &[Server] {
        if self.several.is_empty() {
            &self.single
        } else {
            &self.several
        }
    }
}

impl DerefMut for Servers {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Server] {
        if self.several.is_empty() {
            &mut self.single
        } else {
            &mut self.several
        }
    }
}
