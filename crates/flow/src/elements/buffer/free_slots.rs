//! The free slots of a rack, in an order of preference.

/// A set of slots as a Fenwick tree, which finds its n-th member in logarithmic time.
pub struct FreeSlots {
    /// The slots that may ever be in it, the best first.
    order: Vec<u32>,
    /// For each slot of the rack, its place in `order`.
    places: Vec<u32>,
    /// At `i`, counted from 1: the members among the `i & -i` places that end there.
    sums: Vec<u32>,
    count: u32,
}

impl FreeSlots {
    /// The set of all in `order`, of a rack with so many slots.
    pub fn new(order: Vec<u32>, slots: usize) -> FreeSlots {
        let mut places = vec![0; slots];
        for (&slot, place) in order.iter().zip(0..) {
            places[slot as usize] = place;
        }
        let count = order.len() as u32;
        FreeSlots {
            order,
            places,
            sums: (0..=count).map(|end| end & end.wrapping_neg()).collect(),
            count,
        }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn insert(&mut self, slot: u32) {
        self.add(slot, 1);
    }

    pub fn remove(&mut self, slot: u32) {
        self.add(slot, -1);
    }

    fn add(&mut self, slot: u32, change: i32) {
        self.count = self.count.wrapping_add_signed(change);
        let mut end = self.places[slot as usize] as usize + 1;
        while let Some(sum) = self.sums.get_mut(end) {
            *sum = sum.wrapping_add_signed(change);
            end += end & end.wrapping_neg();
        }
    }

    /// The member that has so many before it.
    pub fn nth(&self, mut before: u32) -> Option<u32> {
        let mut place = 0;
        let mut step = self.sums.len().next_power_of_two() / 2;
        while step > 0 {
            if let Some(&sum) = self.sums.get(place + step).filter(|sum| **sum <= before) {
                before -= sum;
                place += step;
            }
            step /= 2;
        }
        self.order.get(place).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..self.count).filter_map(|before| self.nth(before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_lists_its_members_in_their_order() {
        for size in 0..20 {
            let mut members: Vec<u32> = (0..size).rev().collect();
            let mut free = FreeSlots::new(members.clone(), size as usize);
            for slot in (0..size).filter(|slot| slot % 3 != 1) {
                free.remove(slot);
            }
            for slot in (0..size).step_by(6) {
                free.insert(slot);
            }
            members.retain(|slot| slot % 3 == 1 || slot % 6 == 0);
            assert_eq!(free.iter().collect::<Vec<_>>(), members);
            assert_eq!(free.nth(free.count()), None);
        }
    }
}
