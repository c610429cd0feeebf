//! Display policy: which part of the raster is shown, at what size, and how it is deinterlaced.

use super::cells::cells;
use super::parameters::{self, Parameters};
use super::{Circuit, FieldHints, Merge, scan};
use crate::memory::Buffer;
use crate::options::{Aspect, Deinterlace, Options};
use crate::privileged::{Privileged, Scan, VideoMode};
use crate::sampling::Sampling;

/// The largest picture, which every Vulkan device can hold. Enlargement gives way to it.
pub const MAX_SIZE: [u32; 2] = [4096, 4096];

/// What a host needs to present a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    /// Size of the picture.
    pub width: u32,
    pub height: u32,
    /// The same before output scale and the upscaler.
    pub native_width: u32,
    pub native_height: u32,
    /// The picture's width over its height, as it should be shown.
    pub aspect: f32,
    /// Vsyncs in a second.
    pub frame_rate: f64,
}

impl Geometry {
    /// The geometry that a vsync would give. It needs no GPU.
    pub fn new(registers: &Privileged, options: &Options) -> Self {
        Screen::new(registers, options, options.sampling(), FieldHints::default()).geometry
    }
}

/// One axis of a video mode, in clocks or lines.
struct Axis {
    /// Where the part starts that a television shows, and its length.
    origin: i32,
    visible: i32,
    /// The length with overscan, around the same centre.
    whole: i32,
    /// How far from `origin` the libraries that games use put a full picture.
    margin: i32,
    /// What a display area longer than `whole` is cropped to.
    crop: i32,
}

/// What is shown of an axis.
struct Window {
    start: i32,
    length: i32,
    /// Its share of a screen, for the aspect ratio.
    share: f32,
}

impl Axis {
    fn both(mode: VideoMode, interlaced: bool) -> [Self; 2] {
        let timing = mode.timing();
        let fields = if interlaced { 2 } else { 1 };
        let origin = [timing.origin[0], timing.origin[1] * fields].map(|n| n as i32);
        let visible = [timing.visible[0] * timing.clocks, timing.visible[1] * fields];
        let (visible, fields) = (visible.map(|n| n as i32), fields as i32);
        let (whole, margin) = match mode {
            VideoMode::Ntsc => ([711 * 4, 240 * fields], [24, if interlaced { 4 } else { 8 }]),
            VideoMode::Pal => ([711 * 4, 288 * fields], [24, if interlaced { 4 } else { 16 }]),
            _ => (visible, [0, 0]),
        };
        let crop = [visible[0], if interlaced { visible[1] } else { whole[1] }];
        [0, 1].map(|n| Self {
            origin: origin[n],
            visible: visible[n],
            whole: whole[n],
            margin: margin[n],
            crop: crop[n],
        })
    }

    /// The window on a display area. It lies a whole number of `step`s from the area's start, so
    /// that pixels stay sharp.
    fn window(&self, start: i32, length: i32, step: i32, options: &Options) -> Window {
        let picture = if length > self.whole { self.crop } else { length };
        let length = if options.overscan() {
            self.whole
        } else if options.screen_offsets() {
            (picture.max(self.visible) + 2 * self.margin).min(self.whole)
        } else {
            picture
        };
        let room = length - picture;
        let actual = start - self.origin + (length - self.visible) / 2;
        let border = match options.screen_offsets() {
            false => room / 2,
            // The origins say little about where a picture with overscan belongs.
            true if picture > self.visible => actual.clamp(0, room),
            true => actual,
        };
        // A picture that nearly fills the screen was meant to fill it.
        let screen = if 20 * picture >= 17 * self.visible { picture } else { self.visible };
        let share = length as f32 / screen as f32;
        Window { start: start - border.div_euclid(step) * step, length, share }
    }
}

/// The one picture, if the circuits show it twice, a line or pixel apart, to reduce flicker.
fn unblurred(merge: &Merge) -> Option<Circuit> {
    let [Some(a), Some(b)] = merge.circuits else { return None };
    let near = |axis: usize| {
        (a.origin[axis] - b.origin[axis]).abs() <= 1
            && (a.position[axis] - b.position[axis]).abs() <= a.pitch[axis].max(2)
            && (a.size[axis] - b.size[axis]).abs() <= 2
    };
    let same = (a.buffer, a.packed_rgb, a.pitch) == (b.buffer, b.packed_rgb, b.pitch);
    let key = |c: &Circuit| (c.origin[1], c.origin[0], -c.size[1], c.position[1], c.position[0]);
    (same && near(0) && near(1)).then(|| std::cmp::min_by_key(a, b, key))
}

/// How one vsync is shown.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    pub geometry: Geometry,
    merge: Merge,
    sampling: Sampling,
    scale: i32,
    /// The position of the first pixel, and the clocks in each.
    start: [i32; 2],
    clocks: i32,
    /// Whether the buffers hold one field, whose lines are moved into place.
    half_height: bool,
    bottom_field: bool,
    /// Whether the display area starts on an odd line of the picture.
    odd_start: bool,
    deinterlacer: u32,
    upscale: i32,
    sharpness: i32,
}

impl Screen {
    /// `sampling` is what the renderer really uses.
    pub fn new(
        registers: &Privileged,
        options: &Options,
        sampling: Sampling,
        hints: FieldHints,
    ) -> Self {
        let (mode, scan) = (registers.video_mode(), scan(registers));
        let mut merge = Merge::new(registers);
        let sharp = unblurred(&merge).map(|circuit| merge.only(circuit));
        // Anti-blur must not move or resize the picture.
        let area = sharp.unwrap_or(merge).area();
        if let (Some(sharp), true) = (sharp, options.anti_blur()) {
            merge = sharp;
        }
        let finest = merge.circuits.iter().flatten().map(|circuit| circuit.pitch[0]).min();
        let clocks = finest.unwrap_or(mode.timing().clocks as i32);

        let mut axes = Axis::both(mode, scan != Scan::Progressive);
        let spans = match area.is_empty() {
            true => [0, 1].map(|n| (axes[n].origin, axes[n].visible)),
            false => [(area.x0, area.x1 - area.x0), (area.y0, area.y1 - area.y0)],
        };
        if mode == VideoMode::Vesa {
            // SMODE1 does not tell the VESA sizes apart, so the display area does.
            axes[0].visible = mode.timing().visible[0] as i32 * clocks;
            for (axis, (_, length)) in axes.iter_mut().zip(spans) {
                axis.visible = length.min(MAX_SIZE[0] as i32).max(axis.visible);
                (axis.whole, axis.crop) = (axis.visible, axis.visible);
            }
        }
        let steps = [clocks, 1];
        let [x, y] = [0, 1].map(|n| axes[n].window(spans[n].0, spans[n].1, steps[n], options));
        let native = [(x.length as u32).div_ceil(clocks as u32), y.length as u32];
        for circuit in merge.circuits.iter_mut().flatten() {
            // Rows beyond the window are never read, and need not be made ready.
            let lines = (y.start + y.length - circuit.position[1]).max(1) as u32;
            circuit.size[1] = circuit.size[1].min(lines.div_ceil(circuit.pitch[1] as u32) as i32);
        }

        let room = (MAX_SIZE[0] / native[0]).min(MAX_SIZE[1] / native[1]).clamp(1, 4);
        let scale = sampling.scale().min(1 << room.ilog2());
        let upscale = options.upscaler().min(room / scale);
        let [width, height] = native.map(|n| n * scale * upscale);
        let wide = matches!(mode, VideoMode::Dtv720p | VideoMode::Dtv1080i);
        let aspect = match options.aspect() {
            Aspect::Automatic => (if wide { 16.0 / 9.0 } else { 4.0 / 3.0 }) * x.share / y.share,
            Aspect::FourByThree => 4.0 / 3.0,
            Aspect::SixteenByNine => 16.0 / 9.0,
            Aspect::SquarePixels => width as f32 / height as f32,
        };
        let frame_rate = match mode {
            VideoMode::Pal | VideoMode::Dtv576p => 50.0,
            VideoMode::Dtv720p | VideoMode::Dtv1080i => 60.0,
            VideoMode::Ntsc | VideoMode::Dtv480p | VideoMode::Vesa => 60_000.0 / 1001.0,
        };

        // A game that draws every other row and merges them has made whole frames again.
        let blends = registers.pmode.en1() && registers.pmode.en2() && !registers.pmode.slbg();
        let deinterlacer = match (options.deinterlace(), scan) {
            _ if area.is_empty() => parameters::DEINTERLACE_NONE,
            (Deinterlace::Off, _) | (_, Scan::Progressive) => parameters::DEINTERLACE_NONE,
            (Deinterlace::Automatic, Scan::Frame) => parameters::DEINTERLACE_SAMPLES,
            (Deinterlace::Automatic, _) if !hints.scan_masked || blends => {
                parameters::DEINTERLACE_NONE
            }
            (Deinterlace::Automatic | Deinterlace::Adaptive, _) => parameters::DEINTERLACE_ADAPTIVE,
            (Deinterlace::Weave, _) => parameters::DEINTERLACE_WEAVE,
            (Deinterlace::Bob, _) => parameters::DEINTERLACE_BOB,
            (Deinterlace::Blend, _) => parameters::DEINTERLACE_BLEND,
        };
        let half_height = scan == Scan::Frame
            && deinterlacer != parameters::DEINTERLACE_NONE
            && merge.circuits.iter().flatten().all(|circuit| circuit.pitch[1] == 2);
        let drawn_for =
            hints.bottom_field.filter(|_| deinterlacer == parameters::DEINTERLACE_SAMPLES);
        let [native_width, native_height] = native;
        Self {
            geometry: Geometry { width, height, native_width, native_height, aspect, frame_rate },
            merge,
            sampling,
            scale: scale as i32,
            start: [x.start, y.start],
            clocks,
            half_height,
            // CSR.FIELD is set in the odd field, which has the first line.
            bottom_field: drawn_for.unwrap_or(!registers.csr.field()),
            odd_start: (spans[1].0 - y.start) % 2 != 0,
            deinterlacer,
            upscale: upscale as i32,
            sharpness: options.sharpness() as i32,
        }
    }

    /// Whether no circuit shows anything, which leaves BGCOLOR.
    pub fn is_blank(&self) -> bool {
        self.merge.circuits == [None, None]
    }

    /// The pixel of local memory that each circuit gives a pixel of the native picture.
    pub fn sources(&self, [x, y]: [u32; 2]) -> [Option<(Buffer, [u32; 2])>; 2] {
        let at = [self.start[0] + x as i32 * self.clocks, self.start[1] + y as i32];
        self.merge.circuits.map(|circuit| {
            let Circuit { buffer, packed_rgb, origin, size, position, pitch } = circuit?;
            let cell = [0, 1].map(|n| (at[n] - position[n]).div_euclid(pitch[n]));
            let [x, y] = [0, 1].map(|n| (origin[n] + cell[n]) as u32);
            let inside = (0..2).all(|n| (0..size[n]).contains(&cell[n]));
            inside.then(|| (buffer, [if packed_rgb { x * 3 / 2 } else { x } % 2048, y % 2048]))
        })
    }

    /// The picture's size before the upscaler.
    pub fn merged_size(&self) -> [u32; 2] {
        [self.geometry.width, self.geometry.height].map(|n| n / self.upscale as u32)
    }

    pub fn is_upscaled(&self) -> bool {
        self.upscale > 1
    }

    pub fn is_deinterlaced(&self) -> bool {
        self.deinterlacer != parameters::DEINTERLACE_NONE
    }

    /// `prepare` gets a circuit ready to be read, and says whether it is in every sample plane.
    pub fn parameters(&self, prepare: impl FnMut(&Circuit) -> bool) -> Parameters {
        let shift = self.scale.ilog2() as i32;
        let cell_shift = [shift, shift + i32::from(self.half_height)];
        let merging = Parameters::merging(&self.merge, self.scale, cell_shift, prepare);
        let has_samples = merging.sources.iter().any(|source| source.has_samples != 0);
        let sampling = if has_samples { self.sampling } else { Sampling::default() };
        Parameters {
            cells: cells(sampling, self.scale, self.half_height),
            size: self.merged_size().map(|n| n as i32),
            start: self.start.map(|n| n * self.scale),
            step: [self.clocks, 1],
            line_shift: shift,
            field_offset: if self.half_height && self.bottom_field { self.scale } else { 0 },
            parity: (self.bottom_field != self.odd_start).into(),
            deinterlacer: self.deinterlacer,
            upscale: self.upscale,
            sharpness: self.sharpness,
            ..merging
        }
    }
}
