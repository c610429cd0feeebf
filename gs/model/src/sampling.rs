//! Super-sampling policy: where the samples of a pixel lie.
//!
//! A pixel covers offsets -8 to 7 sixteenths around its native position on both axes, so a
//! resolved or enlarged picture stays in place. Sample 0 is always at the native position.

/// The most samples in a pixel.
pub const MAX_SAMPLES: usize = 16;

/// How finely the picture is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    samples: u32,
    scale: u32,
    /// Shade every sample on its own, even where neighbours could share a result.
    pub shade_every_sample: bool,
}

impl Default for Sampling {
    fn default() -> Self {
        Self::new(1, 1)
    }
}

impl Sampling {
    /// At least `samples` a pixel (up to 16), and enough for an output `scale` of 1, 2 or 4.
    pub fn new(samples: u32, scale: u32) -> Self {
        let scale = scale.clamp(1, 4).next_power_of_two();
        let samples = samples.clamp(scale * scale, MAX_SAMPLES as u32).next_power_of_two();
        Self { samples, scale, shade_every_sample: false }
    }

    pub const fn samples(self) -> u32 {
        self.samples
    }

    pub const fn scale(self) -> u32 {
        self.scale
    }

    /// Half the samples, at the largest scale that they can give.
    pub fn halved(self) -> Option<Self> {
        let samples = self.samples / 2;
        let scale = self.scale.min(1 << (samples.checked_ilog2()? / 2));
        Some(Self { samples, scale, ..self })
    }

    /// Each sample's offset from the native position, in sixteenths of a pixel.
    ///
    /// A grid is ordered where each output pixel has one sample, and sparse otherwise, with every
    /// sample in a row and a column of its own.
    #[rustfmt::skip]
    pub const fn offsets(self) -> &'static [[i32; 2]] {
        match (self.samples, self.scale) {
            (1, _) => &[[0, 0]],
            (2, _) => &[[0, 0], [-5, -5]],
            (4, 1) => &[[0, 0], [-6, 3], [5, 5], [2, -6]],
            (4, _) => &[[0, 0], [-8, 0], [0, -8], [-8, -8]],
            (8, _) => &[[0, 0], [5, 5], [-3, 7], [-7, 3], [3, -7], [7, -3], [-1, -5], [-5, -2]],
            (_, 4) => &[
                [0, 0], [4, 0], [0, 4], [4, 4], [-8, 0], [-4, 0], [-8, 4], [-4, 4],
                [0, -8], [4, -8], [0, -4], [4, -4], [-8, -8], [-4, -8], [-8, -4], [-4, -4],
            ],
            _ => &[
                [0, 0], [6, 2], [2, 6], [4, 4], [-7, 1], [-3, 3], [-5, 7], [-1, 5],
                [1, -7], [5, -5], [3, -2], [7, -3], [-6, -6], [-2, -8], [-8, -1], [-4, -4],
            ],
        }
    }

    /// The column and row of the output pixel, within its native pixel, that a sample belongs to.
    pub fn cell(self, sample: usize) -> [u32; 2] {
        self.offsets()[sample].map(|offset| (offset + 8) as u32 * self.scale / 16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_output_pixel_gets_an_equal_share_of_the_samples() {
        for (samples, scale) in [1, 2, 4, 8, 16].into_iter().flat_map(|n| [(n, 1), (n, 2), (n, 4)])
        {
            let sampling = Sampling::new(samples, scale);
            assert_eq!(sampling.offsets().len() as u32, sampling.samples());
            assert_eq!(sampling.offsets()[0], [0, 0]);
            let mut counts = vec![0; (scale * scale) as usize];
            for sample in 0..sampling.offsets().len() {
                let [x, y] = sampling.cell(sample);
                counts[(y * scale + x) as usize] += 1;
            }
            assert!(counts.iter().all(|&n| n == sampling.samples() / (scale * scale)));
        }
    }
}
