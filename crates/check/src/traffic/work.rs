//! How much of an element's capacity one load takes up.

use diorama_ir::{
    Belt, Carriage, Clock, ElementId, Kind, LoadId, ShiftEnd, Station, StopCause, Time, Value,
    distance,
};

use super::OfferedLoad;
use super::solver::Traffic;
use crate::belts::pitch;

impl Traffic<'_, '_> {
    /// What one load a second of this class would offer to a station or belt.
    pub(super) fn work(&mut self, id: ElementId, class: LoadId) -> Option<OfferedLoad> {
        let kind = self.graph.kind(id);
        if let Kind::Station(station) = kind {
            self.station_work(id, station, class)
        } else if let Kind::Belt(belt) = kind {
            self.belt_work(id, belt, class)
        } else {
            None
        }
    }

    /// The share of the time that a shift is on. With no shift, it is 1.
    pub(super) fn shift_share(&self, shift: Option<ElementId>) -> f64 {
        let Some(Kind::Shift(shift)) = shift.map(|shift| self.graph.kind(shift)) else {
            return 1.0;
        };
        let periods = shift
            .hours
            .iter()
            .map(|(start, end)| (*end - *start).seconds());
        periods.sum::<f64>() / shift.repeat.seconds()
    }

    /// The resources that a station surely needs for a load of this class, and for how long.
    pub(super) fn attendance(
        &mut self,
        station: &Station,
        class: LoadId,
    ) -> Option<(Vec<ElementId>, f64)> {
        let needs = self
            .estimator
            .estimate(&station.needs.as_ref()?.node, Some(class))?;
        let resources = match needs.only()? {
            Value::List(members) => members.iter().filter_map(Value::element).collect(),
            one => vec![one.element()?],
        };
        let time = self.estimator.mean(&station.time, Some(class))?;
        let attended = station
            .attended
            .as_ref()
            .map_or(Some(time), |time| self.estimator.mean(time, Some(class)))?;
        Some((
            resources,
            time.min(attended) / f64::from(station.batch.most()?),
        ))
    }

    /// The least share of a fleet that one load a second takes up.
    pub(super) fn min_fleet_share(&mut self, carriage: Carriage, class: LoadId) -> Option<f64> {
        let Kind::Vehicle(fleet) = self.graph.kind(carriage.by) else {
            return None;
        };
        let metres = distance(
            &self.graph.element(carriage.from).at?,
            &self.graph.element(carriage.to).at?,
        );
        let handling = [&fleet.load_time, &fleet.unload_time]
            .map(|time| self.estimator.mean(time, Some(class)));
        let time = metres / fleet.speed / f64::from(fleet.capacity)
            + handling.into_iter().flatten().sum::<f64>();
        Some(time / (fleet.homes.len() as f64 * self.shift_share(fleet.shift)))
            .filter(|share| share.is_finite())
    }

    fn station_work(
        &mut self,
        id: ElementId,
        station: &Station,
        class: LoadId,
    ) -> Option<OfferedLoad> {
        let time = self.estimator.mean(&station.time, Some(class))?.max(0.0);
        let mut shift_share = self.shift_share(station.shift);
        if let Some(Kind::Shift(shift)) = station.shift.map(|shift| self.graph.kind(shift))
            && shift.ending == ShiftEnd::Finish
        {
            // On average, half a job is left when a stretch of the shift ends.
            let starts_at_zero = shift
                .hours
                .first()
                .is_some_and(|&(start, _)| start == Time::ZERO);
            let ends_at_repeat = shift
                .hours
                .last()
                .is_some_and(|&(_, end)| end == shift.repeat);
            let is_overnight = starts_at_zero && ends_at_repeat;
            let ends = shift.hours.len() - usize::from(is_overnight);
            shift_share =
                (shift_share + ends as f64 * time / 2.0 / shift.repeat.seconds()).min(1.0);
        }
        let mut work = self.with_repairs(
            id,
            time / f64::from(station.batch.most()?),
            shift_share * f64::from(station.servers.most()?),
        )?;
        work.is_lower_bound |= station.setup.is_some();
        Some(work)
    }

    fn belt_work(&mut self, id: ElementId, belt: &Belt, class: LoadId) -> Option<OfferedLoad> {
        // Loads that get on or off along the way share less than the whole belt.
        let joins = self.graph.incoming(id).len() > 1
            && self
                .graph
                .incoming(id)
                .iter()
                .any(|route| route.joins_at.is_some());
        if belt.closed || joins {
            return None;
        }
        let load_type =
            &self.graph.model.load_types[self.estimator.profile(class).load_type.index()];
        let time = pitch(belt, load_type).metres() / self.time_average(&belt.speed)?;
        let mut work = self.with_repairs(id, time, self.shift_share(belt.shift))?;
        work.is_lower_bound |= belt.running.is_some();
        Some(work)
    }

    /// The share of `capacity` that `time` a second takes up, with the repairs that an element
    /// needs when kept busy.
    fn with_repairs(&mut self, id: ElementId, time: f64, capacity: f64) -> Option<OfferedLoad> {
        let mut repairs = 0.0;
        let mut share_up = 1.0;
        let mut is_lower_bound = false;
        for breakdown in self
            .graph
            .breakdowns(id)
            .iter()
            .filter(|breakdown| breakdown.limit.is_none())
        {
            let StopCause::After {
                after,
                clock,
                wear: None,
            } = &breakdown.cause
            else {
                is_lower_bound = true;
                continue;
            };
            let means = self
                .estimator
                .mean(after, None)
                .zip(self.estimator.mean(&breakdown.repair, None));
            let Some((after, repair)) = means else {
                is_lower_bound = true;
                continue;
            };
            match clock {
                Clock::Busy => repairs += time * repair / after,
                Clock::Loads => repairs += repair / after,
                Clock::Time => share_up *= after / (after + repair),
            }
            is_lower_bound |= breakdown.by.is_some();
        }
        let share = (time + repairs) / (capacity * share_up);
        share.is_finite().then_some(OfferedLoad {
            share,
            is_lower_bound,
        })
    }
}
