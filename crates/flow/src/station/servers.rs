//! The servers of a station, as a slice.

use std::ops::{Deref, DerefMut};

use diorama_ir::ElementId;

use super::server::Server;

/// A lone one lies in the station itself, which spares each event a look far off in memory.
#[repr(C)]
pub struct Servers {
    several: Box<[Server]>,
    lone: [Server; 1],
}

impl Servers {
    pub fn new(station: ElementId, count: u32) -> Servers {
        let several =
            (0..if count > 1 { count } else { 0 }).map(|number| Server::new(station, number));
        Servers {
            several: several.collect(),
            lone: [Server::new(station, 0)],
        }
    }
}

impl Deref for Servers {
    type Target = [Server];

    #[inline(always)]
    fn deref(&self) -> &[Server] {
        if self.several.is_empty() {
            &self.lone
        } else {
            &self.several
        }
    }
}

impl DerefMut for Servers {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Server] {
        if self.several.is_empty() {
            &mut self.lone
        } else {
            &mut self.several
        }
    }
}
