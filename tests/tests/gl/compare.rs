//! Draws the same commands with the GS and with Mesa, and compares the pictures.

use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard};

use tessera_cli::image::{Difference, Image};
use tessera_gl::*;
use tessera_model::options::Options;
use tessera_model::privileged::Privileged;
use tessera_tests::gpu;
use tessera_tests::mesa::Mesa;
use tessera_vulkan::Gs;

const MIN_PSNR: f64 = 35.0;

/// The GS, as an output.
pub struct Screen(pub MutexGuard<'static, Gs>);

impl Screen {
    /// The one GS of these tests, blank, at a value of the `ssaa` option.
    pub fn new(ssaa: &str) -> Self {
        static GS: LazyLock<Mutex<Gs>> = LazyLock::new(|| Mutex::new(gpu::gs(1)));
        let mut gs = GS.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        gs.set_options(&Options::default().with("ssaa", ssaa).unwrap()).unwrap();
        gs.reset(true);
        Self(gs)
    }

    pub fn picture(&mut self) -> Image {
        let picture = self.0.read_frame().unwrap();
        gpu::assert_valid();
        picture.into()
    }
}

impl Output for Screen {
    fn gif(&mut self, packets: &[u8]) -> OutputResult {
        self.0.transfer(2, packets);
        Ok(())
    }

    fn read(&mut self, bytes: &mut [u8]) -> OutputResult {
        Ok(self.0.read_fifo(bytes)?)
    }

    fn vsync(&mut self, privileged: &Privileged) -> OutputResult {
        Ok(self.0.vsync(privileged).map(drop)?)
    }
}

/// What the GS shows after the commands, and the pixels that they read.
pub fn draw(commands: &[Command], ssaa: &str) -> (Image, Vec<Pixel>) {
    let mut gl = Context::new(Screen::new(ssaa));
    commands.iter().for_each(|&command| gl.submit(command));
    gl.swap_buffers();
    assert_eq!(gl.get_error(), None);
    gl.check_output().unwrap();
    (gl.output().picture(), gl.pixels_read().to_vec())
}

/// An image of pixels that come bottom row first.
fn upright(pixels: &[Pixel], width: u32) -> Image {
    let height = pixels.len() as u32 / width;
    Image::from_fn(width, height, |x, y| {
        let [r, g, b, _] = pixels[((height - 1 - y) * width + x) as usize];
        [r, g, b]
    })
}

/// The GS's picture and Mesa's.
fn draw_both(commands: &[Command]) -> [Image; 2] {
    let (picture, read) = draw(commands, "1x");
    let mut mesa = Mesa::default();
    commands.iter().for_each(|&command| mesa.submit(command));
    if !mesa.pixels_read.is_empty() {
        let decibels = psnr(&upright(&read, 1), &upright(&mesa.pixels_read, 1));
        assert!(decibels >= MIN_PSNR, "the pixels read have {decibels:.1} dB");
    }
    [picture, upright(mesa.finish(), WIDTH)]
}

pub fn psnr(a: &Image, b: &Image) -> f64 {
    Difference::of(a, b).unwrap().psnr
}

/// The same geometry and depth test, with a plain colour of its own for each `Begin`.
fn coverage(commands: &[Command]) -> Vec<Command> {
    use Capability::*;
    let mut plain = Vec::new();
    for (index, &command) in (1u32..).zip(commands) {
        match command.decode().unwrap() {
            Call::Enable(Lighting | Texture2D | Fog | Blend | AlphaTest | ColorSum) => {}
            Call::Color(..) | Call::Accum(..) | Call::ReadPixels(..) => {}
            Call::Begin(_) => {
                let [_, r, g, b] = index.wrapping_mul(0x9E37_79B1).to_le_bytes().map(f32::from);
                plain.color3(r / 255.0, g / 255.0, b / 255.0);
                plain.push(command);
            }
            _ => plain.push(command),
        }
    }
    plain
}

/// Keeps both pictures in the target folder, for when they need looking at.
fn save(name: &str, [ours, mesa]: &[Image; 2]) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("gl {name}.png"));
    let pixels = [&ours.pixels[..], &mesa.pixels[..]].concat();
    Image { width: WIDTH, height: 2 * HEIGHT, pixels }.save(&path).unwrap();
    format!("see {}, which has Mesa's picture below", path.display())
}

/// Checks the PSNR, and that coverage differs only where Mesa's picture has an edge.
pub fn check(name: &str, commands: &[Command]) {
    let differ = |a: [u8; 3], b: [u8; 3]| (0..3).any(|c| a[c].abs_diff(b[c]) > 1);
    let pictures = draw_both(commands);
    let (decibels, shaded) = (psnr(&pictures[0], &pictures[1]), save(name, &pictures));
    let mesa = &pictures[1].pixels;
    let blank = mesa.iter().filter(|&&pixel| !differ(pixel, mesa[0])).count();
    assert!(blank < mesa.len() * 99 / 100, "{name} draws almost nothing");

    let pictures = draw_both(&coverage(commands));
    let [ours, mesa] = pictures.each_ref().map(|picture| &picture.pixels);
    let (width, height) = (WIDTH as usize, HEIGHT as usize);
    let on_edge = |index: usize| {
        let around = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
        around(index / width, height)
            .any(|y| around(index % width, width).any(|x| differ(mesa[y * width + x], mesa[index])))
    };
    let different: Vec<_> =
        (0..mesa.len()).filter(|&index| differ(ours[index], mesa[index])).collect();
    let inner: Vec<_> =
        different.iter().filter(|&&i| !on_edge(i)).map(|i| (i % width, i / width)).collect();
    println!("{name}: {decibels:.1} dB, coverage differs on {} pixels", different.len());
    let covered = save(&format!("{name} coverage"), &pictures);
    assert!(decibels >= MIN_PSNR, "{name}: {decibels:.1} dB; {shaded}");
    assert!(
        inner.is_empty(),
        "{name}: {} pixels off any edge, as {:?}; {covered}",
        inner.len(),
        inner[0]
    );
}
