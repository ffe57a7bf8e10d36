//! Hints that ask the processor for memory before it is read.

use std::hint::select_unpredictable;

/// The bytes in a cache line.
pub const CACHE_LINE: usize = 64;

/// Asks for so many cache lines, from that in which a value starts.
#[inline(always)]
pub fn prefetch<T>(value: *const T, lines: usize) {
    for line in 0..lines {
        branches::prefetch_read_data::<T, 0>(value.wrapping_byte_add(line * CACHE_LINE));
    }
}

/// Asks for one line, if it is needed. A branch would cost more than asking for what is at hand
/// anyway.
#[inline(always)]
pub fn prefetch_if<T>(is_needed: bool, value: *const T) {
    static AT_HAND: u8 = 0;
    prefetch(
        select_unpredictable(is_needed, value.cast(), &raw const AT_HAND),
        1,
    );
}
