//! Keyed random streams and the distributions drawn from them. Only `libm` is used, so every
//! platform draws alike.

use std::sync::LazyLock;

use diorama_ir::Distribution;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::exponential_widths::EXPONENTIAL_WIDTHS;

/// A stream of random numbers. The generator is xoshiro256++, which is fast and small enough for
/// every field to have one.
#[derive(Clone, Debug)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// The stream of this seed, replication and key, such as an element's name and a field's.
    pub fn new(seed: u64, replication: u32, key: &[&str]) -> Stream {
        // No UTF-8 text holds the byte 0xff, so it keeps the parts of the key apart.
        let words = key
            .iter()
            .flat_map(|part| part.bytes().chain([0xff]))
            .map(u64::from);
        let hash = [seed, u64::from(replication)]
            .into_iter()
            .chain(words)
            .fold(0, |hash, word| split_mix(hash ^ word));
        Stream(Xoshiro256PlusPlus::seed_from_u64(hash))
    }

    /// A stream of its own for each key, such as the number of a member. This one is left as it is.
    pub fn branch(&self, key: u64) -> Stream {
        Stream(Xoshiro256PlusPlus::seed_from_u64(
            self.clone().bits() ^ split_mix(key),
        ))
    }

    /// A placeholder, for evaluating a formula that draws nothing.
    pub fn unused() -> Stream {
        Stream(Xoshiro256PlusPlus::from_seed([1; 32]))
    }

    /// 64 random bits.
    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A uniform number from 0 up to, but not including, 1.
    #[inline(always)]
    pub fn unit(&mut self) -> f64 {
        bits_to_unit(self.bits())
    }

    /// A whole number from 0 up to, but not including, `count`. Lemire's method has no bias, and
    /// seldom divides.
    #[inline]
    pub fn below(&mut self, count: u64) -> u64 {
        loop {
            let product = u128::from(self.bits()) * u128::from(count);
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }

    /// An exponential number with a mean of 1, by the ziggurat method, which seldom needs a
    /// logarithm.
    #[inline(always)]
    pub fn exponential(&mut self) -> f64 {
        let bits = self.bits();
        EXPONENTIAL
            .inside(bits)
            .unwrap_or_else(|| self.exponential_edge(bits))
    }

    #[cold]
    fn exponential_edge(&mut self, bits: u64) -> f64 {
        match EXPONENTIAL.edge(bits, self) {
            Edge::Under(x) => x,
            Edge::Over => self.exponential(),
            Edge::Tail(start) => start + self.exponential(),
        }
    }

    /// A standard normal number, by the ziggurat method.
    fn normal(&mut self) -> f64 {
        loop {
            let bits = self.bits();
            let point = NORMAL
                .inside(bits)
                .map_or_else(|| NORMAL.edge(bits, self), Edge::Under);
            let size = match point {
                Edge::Under(x) => x,
                Edge::Over => continue,
                // Marsaglia's rejection method for the tail.
                Edge::Tail(start) => loop {
                    let past = self.exponential() / start;
                    if 2.0 * self.exponential() > past * past {
                        break start + past;
                    }
                },
            };
            // The bit above those of the layer gives the sign.
            return if bits & LAYERS as u64 == 0 {
                size
            } else {
                -size
            };
        }
    }

    /// A gamma number with a scale of 1, by the rejection method of Marsaglia and Tsang.
    fn gamma(&mut self, shape: f64) -> f64 {
        if shape < 1.0 {
            return self.gamma(shape + 1.0) * libm::exp(-self.exponential() / shape);
        }
        let d = shape - 1.0 / 3.0;
        let c = 1.0 / (9.0 * d).sqrt();
        loop {
            let x = self.normal();
            let root = 1.0 + c * x;
            let v = root * root * root;
            let u = self.unit();
            let is_squeezed = u < 1.0 - 0.0331 * x * x * x * x;
            if v > 0.0 && (is_squeezed || libm::log(u) < 0.5 * x * x + d * (1.0 - v + libm::log(v)))
            {
                return d * v;
            }
        }
    }
}

/// One step of SplitMix64, used as a hash that never changes between releases.
fn split_mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// The top 53 bits, as a number from 0 up to 1.
#[inline(always)]
fn bits_to_unit(bits: u64) -> f64 {
    (bits >> 11) as i64 as f64 / (1u64 << 53) as f64
}

/// The index of the weight on which `share`, from 0 up to 1, of their sum falls (roulette-wheel
/// selection). `None` if they are all 0.
pub fn weighted(weights: impl Iterator<Item = f64> + Clone, share: f64) -> Option<usize> {
    let threshold = weights.clone().sum::<f64>() * share;
    let mut sum = 0.0;
    let mut found = None;
    for (index, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
        sum += weight;
        found = Some(index);
        if threshold < sum {
            break;
        }
    }
    found
}

/// A distribution of numbers, with its parameters converted to the form in which it is drawn.
#[derive(Clone, Copy, Debug)]
pub enum Sampler {
    Exponential { mean: f64 },
    Constant(f64),
    Uniform { min: f64, width: f64 },
    Whole { min: f64, count: u64 },
    Normal { mean: f64, sd: f64 },
    Lognormal { mu: f64, sigma: f64 },
    Gamma { shape: f64, scale: f64 },
    Triangular { min: f64, mode: f64, max: f64 },
    Weibull { scale: f64, power: f64 },
}

impl Sampler {
    /// The sampler of a distribution. `None` if it gives no number, or objects to the parameters.
    pub fn new(distribution: Distribution, parameters: &[f64]) -> Option<Sampler> {
        use Distribution::*;
        if distribution.objection(parameters).is_some() {
            return None;
        }
        Some(match (distribution, parameters) {
            (Exponential, &[mean]) => Sampler::Exponential { mean },
            (Uniform, &[min, max]) => Sampler::Uniform {
                min,
                width: max - min,
            },
            (UniformInt, &[min, max]) => Sampler::Whole {
                min,
                count: (max - min) as u64 + 1,
            },
            (Normal, &[mean, sd]) => Sampler::Normal { mean, sd },
            (Lognormal | Gamma, &[mean, sd]) if sd <= mean * 1e-15 => Sampler::Constant(mean),
            (Lognormal, &[mean, sd]) => {
                let variance = libm::log1p((sd / mean) * (sd / mean));
                Sampler::Lognormal {
                    mu: libm::log(mean) - variance / 2.0,
                    sigma: variance.sqrt(),
                }
            }
            (Gamma, &[mean, sd]) => Sampler::Gamma {
                shape: (mean / sd) * (mean / sd),
                scale: sd / mean * sd,
            },
            (Erlang, &[mean, k]) => Sampler::Gamma {
                shape: k,
                scale: mean / k,
            },
            (Triangular, &[min, mode, max]) => Sampler::Triangular { min, mode, max },
            (Weibull, &[scale, shape]) => Sampler::Weibull {
                scale,
                power: 1.0 / shape,
            },
            _ => return None,
        })
    }

    /// Draws one number. The commonest cases are inlined.
    #[inline(always)]
    pub fn draw(&self, stream: &mut Stream) -> f64 {
        match *self {
            Sampler::Exponential { mean } => mean * stream.exponential(),
            Sampler::Uniform { min, width } => min + width * stream.unit(),
            Sampler::Constant(number) => number,
            _ => self.draw_any(stream),
        }
    }

    #[inline(never)]
    fn draw_any(&self, stream: &mut Stream) -> f64 {
        match *self {
            Sampler::Constant(_) | Sampler::Exponential { .. } | Sampler::Uniform { .. } => {
                self.draw(stream)
            }
            Sampler::Whole { min, count } => min + stream.below(count) as f64,
            Sampler::Normal { mean, sd } => mean + sd * stream.normal(),
            Sampler::Lognormal { mu, sigma } => libm::exp(mu + sigma * stream.normal()),
            Sampler::Gamma { shape, scale } => scale * stream.gamma(shape),
            Sampler::Weibull { scale, power } => scale * libm::pow(stream.exponential(), power),
            Sampler::Triangular { min, mode, max } => {
                let along = stream.unit() * (max - min);
                if along < mode - min {
                    min + (along * (mode - min)).sqrt()
                } else {
                    max - ((max - min - along) * (max - mode)).sqrt()
                }
            }
        }
    }
}

/// The number of rectangles in a ziggurat.
const LAYERS: usize = 256;

/// The ziggurat under e⁻ˣ.
static EXPONENTIAL: Ziggurat = Ziggurat {
    widths: EXPONENTIAL_WIDTHS,
    density: |x| libm::exp(-x),
};

/// The ziggurat under the positive half of the normal density.
static NORMAL: LazyLock<Ziggurat> = LazyLock::new(|| {
    let tail = 3.654_152_885_361_009;
    let tail_area =
        std::f64::consts::FRAC_PI_2.sqrt() * libm::erfc(tail / std::f64::consts::SQRT_2);
    Ziggurat::new(
        tail,
        tail_area,
        |x| libm::exp(-x * x / 2.0),
        |y| (-2.0 * libm::log(y)).sqrt(),
    )
});

/// The table of Marsaglia and Tsang's ziggurat method: a stack of rectangles of equal area that
/// covers a falling density. Most points drawn in a rectangle lie within the width of the one
/// above, and so under the curve, which then need not be evaluated.
struct Ziggurat {
    /// The widths of the rectangles, from the bottom up. The bottom one is widened to stand for the
    /// tail too.
    widths: [f64; LAYERS + 1],
    density: fn(f64) -> f64,
}

/// Where a point near the edge of a ziggurat lies.
enum Edge {
    /// Under the curve, so this abscissa is accepted.
    Under(f64),
    /// Over the curve, so another must be drawn.
    Over,
    /// In the tail, which starts here.
    Tail(f64),
}

impl Ziggurat {
    /// The table for a density whose tail starts at `tail`, and has the area `tail_area`.
    fn new(
        tail: f64,
        tail_area: f64,
        density: fn(f64) -> f64,
        inverse: fn(f64) -> f64,
    ) -> Ziggurat {
        let area = tail * density(tail) + tail_area;
        let mut widths = [0.0; LAYERS + 1];
        widths[0] = area / density(tail);
        widths[1] = tail;
        for layer in 1..LAYERS - 1 {
            widths[layer + 1] = inverse(density(widths[layer]) + area / widths[layer]);
        }
        Ziggurat { widths, density }
    }

    /// The layer and the abscissa that random bits pick.
    #[inline(always)]
    fn point(&self, bits: u64) -> (usize, f64) {
        let layer = bits as usize % LAYERS;
        (layer, bits_to_unit(bits) * self.widths[layer])
    }

    /// The fast path: the abscissa, if it surely lies under the curve.
    #[inline(always)]
    fn inside(&self, bits: u64) -> Option<f64> {
        let (layer, x) = self.point(bits);
        (x < self.widths[layer + 1]).then_some(x)
    }

    /// The slow path, for a point that is not `inside`.
    fn edge(&self, bits: u64, stream: &mut Stream) -> Edge {
        let (layer, x) = self.point(bits);
        if layer == 0 {
            return Edge::Tail(self.widths[1]);
        }
        let floor = (self.density)(self.widths[layer]);
        let ceiling = (self.density)(self.widths[layer + 1]);
        if floor + stream.unit() * (ceiling - floor) < (self.density)(x) {
            Edge::Under(x)
        } else {
            Edge::Over
        }
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{self as exact, ContinuousCDF};

    use super::*;

    const DRAWS: usize = 100_000;

    fn draws(distribution: Distribution, parameters: &[f64]) -> Vec<f64> {
        let sampler = Sampler::new(distribution, parameters).unwrap();
        let mut stream = Stream::new(7, 0, &["test"]);
        (0..DRAWS).map(|_| sampler.draw(&mut stream)).collect()
    }

    /// Kolmogorov's test, which a right sampler fails once in a thousand seeds.
    fn assert_follows(
        distribution: Distribution,
        parameters: &[f64],
        exact: impl ContinuousCDF<f64, f64>,
    ) {
        let mut values = draws(distribution, parameters);
        values.sort_by(f64::total_cmp);
        let gaps = values
            .iter()
            .enumerate()
            .map(|(i, x)| (exact.cdf(*x) - i as f64 / DRAWS as f64).abs());
        assert!(
            gaps.fold(0.0, f64::max) < 1.95 / (DRAWS as f64).sqrt(),
            "{distribution:?}{parameters:?}"
        );
    }

    #[test]
    fn the_written_exponential_ziggurat_is_the_one_that_its_formula_gives() {
        let tail = 7.697_117_470_131_05;
        let made = Ziggurat::new(tail, libm::exp(-tail), |x| libm::exp(-x), |y| -libm::log(y));
        assert_eq!(made.widths, EXPONENTIAL.widths);
    }

    #[test]
    fn draws_follow_their_distribution_functions() {
        use Distribution::*;
        assert_follows(Uniform, &[2.0, 6.0], exact::Uniform::new(2.0, 6.0).unwrap());
        assert_follows(Exponential, &[4.0], exact::Exp::new(0.25).unwrap());
        assert_follows(
            Erlang,
            &[9.0, 3.0],
            exact::Erlang::new(3, 1.0 / 3.0).unwrap(),
        );
        assert_follows(Normal, &[10.0, 2.0], exact::Normal::new(10.0, 2.0).unwrap());
        assert_follows(
            Triangular,
            &[2.0, 4.0, 9.0],
            exact::Triangular::new(2.0, 9.0, 4.0).unwrap(),
        );
        assert_follows(Gamma, &[10.0, 5.0], exact::Gamma::new(4.0, 0.4).unwrap());
        assert_follows(Gamma, &[1.0, 2.0], exact::Gamma::new(0.25, 0.25).unwrap());
        assert_follows(
            Weibull,
            &[10.0, 2.0],
            exact::Weibull::new(2.0, 10.0).unwrap(),
        );
        // With μ = 0 and σ = 1 the mean is √e and the variance e(e − 1).
        let e = std::f64::consts::E;
        assert_follows(
            Lognormal,
            &[e.sqrt(), (e * (e - 1.0)).sqrt()],
            exact::LogNormal::new(0.0, 1.0).unwrap(),
        );
    }

    #[test]
    fn the_tails_beyond_the_ziggurats_have_their_share() {
        let mut stream = Stream::new(1, 0, &["tails"]);
        let mut beyond = |limit: f64, draw: fn(&mut Stream) -> f64| {
            (0..2_000_000)
                .filter(|_| draw(&mut stream).abs() > limit)
                .count() as f64
        };
        // 2 million × e⁻⁸ is 671, and 2 million × erfc(3.8 ÷ √2) is 289; four standard errors are
        // allowed.
        assert!((beyond(8.0, Stream::exponential) - 671.0).abs() < 104.0);
        assert!((beyond(3.8, Stream::normal) - 289.0).abs() < 68.0);
    }

    #[test]
    fn whole_numbers_include_both_ends_equally() {
        let values = draws(Distribution::UniformInt, &[-1.0, 2.0]);
        for whole in [-1.0, 0.0, 1.0, 2.0] {
            assert!(
                (values.iter().filter(|x| **x == whole).count() as f64 - 25_000.0).abs() < 550.0
            );
        }
    }

    #[test]
    fn every_part_of_the_key_gives_another_stream() {
        let first = |seed, replication, key: &[&str]| Stream::new(seed, replication, key).bits();
        let all = [
            first(1, 0, &["ab", "c"]),
            first(2, 0, &["ab", "c"]),
            first(1, 1, &["ab", "c"]),
            first(1, 0, &["a", "bc"]),
        ];
        assert_eq!(std::collections::BTreeSet::from(all).len(), 4);
    }
}
