//! Pictures on the CPU: PNG files, views of local memory, and differences.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tessera_model::crtc::Picture;

/// The most pixels in a PNG file that is read.
const MAX_PIXELS: u64 = 1 << 26;

/// RGB pixels, top row first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    /// An image of the colour that `pixel` gives for each x and y.
    pub fn from_fn(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 3]) -> Self {
        let pixel = &pixel;
        let pixels = (0..height).flat_map(|y| (0..width).map(move |x| pixel(x, y))).collect();
        Self { width, height, pixels }
    }

    /// Reads a PNG file of any colour type and depth, without its alpha.
    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
            decoder.set_transformations(png::Transformations::normalize_to_color8());
            let mut reader = decoder.read_info()?;
            let (width, height) = reader.info().size();
            let fits = u64::from(width) * u64::from(height) <= MAX_PIXELS;
            ensure!(fits, "{width}x{height} is over the limit of {MAX_PIXELS} pixels");
            let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
            let frame = reader.next_frame(&mut bytes)?;
            let rgb = |pixel: &[u8]| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3]);
            let pixels = bytes[..frame.buffer_size()].chunks(frame.color_type.samples()).map(rgb);
            Ok(Self { width: frame.width, height: frame.height, pixels: pixels.collect() })
        };
        read().with_context(|| format!("cannot read the picture {path:?}"))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let write = || -> Result<()> {
            let mut bytes = Vec::new();
            let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(png::Compression::Fast);
            encoder.write_header()?.write_image_data(self.pixels.as_flattened())?;
            Ok(fs::write(path, bytes)?)
        };
        write().with_context(|| format!("cannot write {path:?}"))
    }
}

impl From<Picture> for Image {
    fn from(Picture { width, height, pixels }: Picture) -> Self {
        let pixels = pixels.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        Self { width, height, pixels }
    }
}

/// How two pictures of one size differ.
pub struct Difference {
    /// Peak signal-to-noise ratio over RGB, in dB; infinite for equal pictures.
    pub psnr: f64,
    pub differing_pixels: usize,
    /// The index of the first pixel with the largest error.
    pub worst: usize,
    width: u32,
    /// The largest error in a channel of each pixel.
    errors: Vec<u8>,
}

impl Difference {
    pub fn of(a: &Image, b: &Image) -> Result<Self> {
        ensure!(
            (a.width, a.height) == (b.width, b.height),
            "the pictures differ in size: {}x{} and {}x{}",
            a.width,
            a.height,
            b.width,
            b.height
        );
        let mut squares = 0;
        let error = |(a, b): (&[u8; 3], &[u8; 3])| {
            let [red, green, blue] = [0, 1, 2].map(|channel| a[channel].abs_diff(b[channel]));
            squares += [red, green, blue].map(|error| u64::from(error).pow(2)).iter().sum::<u64>();
            red.max(green).max(blue)
        };
        let errors: Vec<u8> = a.pixels.iter().zip(&b.pixels).map(error).collect();
        let largest = errors.iter().max();
        Ok(Self {
            psnr: 10.0 * (255.0 * 255.0 * 3.0 * errors.len() as f64 / squares as f64).log10(),
            differing_pixels: errors.iter().filter(|&&error| error != 0).count(),
            worst: errors.iter().position(|error| Some(error) == largest).unwrap_or(0),
            width: a.width,
            errors,
        })
    }

    /// Black where the pictures agree, then a colour for each doubling of the error.
    pub fn heat_map(&self) -> Image {
        const HEAT: [[u8; 3]; 9] = [
            [0, 0, 0],
            [0, 0, 128],
            [0, 64, 255],
            [0, 192, 192],
            [0, 224, 0],
            [255, 255, 0],
            [255, 128, 0],
            [255, 0, 0],
            [255, 255, 255],
        ];
        let heat = |error: &u8| HEAT[(u8::BITS - error.leading_zeros()) as usize];
        let pixels: Vec<_> = self.errors.iter().map(heat).collect();
        Image { width: self.width, height: pixels.len() as u32 / self.width.max(1), pixels }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_full_error_in_a_hundred_values_is_twenty_decibels() {
        let a = Image::from_fn(10, 10, |_, _| [0; 3]);
        let b = Image::from_fn(10, 10, |x, y| [if (x, y) == (3, 7) { 255 } else { 0 }; 3]);
        let difference = Difference::of(&a, &b).unwrap();
        assert_eq!((difference.psnr, difference.differing_pixels, difference.worst), (20.0, 1, 73));
        assert_eq!(difference.heat_map(), b);
        assert_eq!(Difference::of(&a, &a).unwrap().psnr, f64::INFINITY);
    }
}
