//! Random numbers.

const LAYERS: usize = 256;
/// Where the tail begins in a 256-layer ziggurat under `exp(-x)`.
const TAIL: f64 = 7.697_117_470_131_05;

/// xoshiro256++ with a ziggurat sampler for the exponential distribution.
pub struct Rng {
    state: [u64; 4],
    /// Layer widths, from the base (index 0) to the apex.
    width: [f64; LAYERS + 1],
    /// `exp(-width)` for each layer.
    height: [f64; LAYERS + 1],
}

impl Rng {
    pub fn new(mut seed: u64) -> Self {
        // SplitMix64 spreads the seed over the state.
        let state = [(); 4].map(|()| {
            seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let a = (seed ^ (seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let b = (a ^ (a >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            b ^ (b >> 31)
        });
        // Every layer has the area of the base rectangle plus the tail.
        let area = (TAIL + 1.0) * (-TAIL).exp();
        let mut width = [0.0; LAYERS + 1];
        width[0] = TAIL + 1.0;
        width[1] = TAIL;
        for i in 2..LAYERS {
            let below = width[i - 1];
            width[i] = -((-below).exp() + area / below).ln();
        }
        let height = width.map(|x| (-x).exp());
        Self {
            state,
            width,
            height,
        }
    }

    #[inline(always)]
    fn bits(&mut self) -> u64 {
        let [a, b, c, d] = self.state;
        let (ac, bd) = (a ^ c, b ^ d);
        self.state = [a ^ bd, b ^ ac, ac ^ (b << 17), bd.rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }

    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        unit_interval(self.bits())
    }

    #[inline(always)]
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.uniform()
    }

    /// A whole number in `0..count`.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    #[inline(always)]
    pub fn exponential(&mut self, mean: f64) -> f64 {
        let mut shift = 0.0;
        loop {
            let bits = self.bits();
            let layer = bits as usize % LAYERS;
            let x = unit_interval(bits) * self.width[layer];
            if x < self.width[layer + 1] {
                return mean * (shift + x);
            }
            if layer == 0 {
                // The tail is the same distribution again, moved to the right.
                shift += TAIL;
                continue;
            }
            let (low, high) = (self.height[layer], self.height[layer + 1]);
            if low + self.uniform() * (high - low) < (-x).exp() {
                return mean * (shift + x);
            }
        }
    }
}

/// The top 53 bits as a number in `[0, 1)`.
#[inline(always)]
fn unit_interval(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}
