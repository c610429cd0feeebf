//! Where the extra samples are covered, shaded and textured. Sample 0 is always native.

use tessera_model::epoch::Reads;
use tessera_model::interpolation::project;
use tessera_model::memory::Rect;
use tessera_model::policy::{ShadingRate, nearest_sample};
use tessera_model::reg::{afail, atst, ztst};
use tessera_model::sampling::Sampling;
use tessera_model::texture::{EVERYWHERE, Range};
use tessera_model::work::layout::{Constants, Wrap};

use super::attributes::{Format, Plane};
use super::coverage::{Point, Segment, Shape};
use super::draw::Part;
use super::texture::lod_from_q;

/// How an extra sample reads one axis of a drawn texture.
#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Locked,
    Reversed,
    Free,
}

pub struct Policy<'a> {
    part: &'a Part<'a>,
    sampling: Sampling,
    native: bool,
    pixels: Rect,
    shading_offsets: Vec<Point>,
    /// None when every sample reads plane 0.
    axes: Option<[Axis; 2]>,
}

/// A gradient's magnitude, at the 32 bits that it is kept in.
fn magnitude(gradient: i64) -> u32 {
    (gradient as i32).unsigned_abs()
}

fn is_native(part: &Part, sampling: Sampling) -> bool {
    let along = |segment: Segment, axis: usize| segment.delta(1 - axis) == 0;
    match part.shape {
        Shape::Point(_) | Shape::Sprite(_) => true,
        Shape::Line { segment, aa1 } => {
            along(segment, 0) || along(segment, 1) || aa1 && sampling.scale() == 1
        }
        Shape::Triangle(triangle) | Shape::Fringe { triangle, .. } => {
            let has_q = part.pipeline.texture.is_some_and(|texture| !texture.mapping.fst);
            let [a, b, c] = part.vertices.map(|v| (v.z, has_q.then_some(v.q >> 8)));
            let upright = (0..2).all(|axis| (0..3).any(|edge| along(triangle.edge(edge), axis)));
            let flat = upright && a.1.is_none_or(|q| q == 1f32.to_bits() >> 8);
            a == b && b == c && (flat || part.pipeline.control.ztst() == ztst::ALWAYS)
        }
    }
}

/// The thresholds, for the steepest colour and the texture's footprint.
fn rate_for(color: u64, footprint: u64, sharp: bool, scale: u64) -> ShadingRate {
    match footprint {
        _ if color > (1 << 24) / scale => ShadingRate::Sample,
        ..=64 if sharp && scale != 4 => ShadingRate::Quarter,
        _ if sharp => ShadingRate::Sample,
        f if f <= 192 / scale => ShadingRate::Pixel,
        f if f <= if scale == 4 { 256 } else { 512 } => ShadingRate::Quarter,
        _ => ShadingRate::Sample,
    }
}

fn shading_rate(part: &Part, sampling: Sampling) -> ShadingRate {
    let Shape::Triangle(triangle) = &part.shape else { return ShadingRate::Sample };
    let (control, attributes) = (part.pipeline.control, &part.attributes);
    let special = part.reads == Reads::OwnPixel || part.drawn;
    if sampling.shade_every_sample || special {
        return ShadingRate::Sample;
    }
    let steepness = |plane: &Plane| plane.gradients.map(magnitude).map(u64::from).iter().sum();
    let used = &attributes.colors[..4 + usize::from(control.fge())];
    let footprint = part.pipeline.texture.map_or(0, |texture| {
        let [a, b, c] = attributes.vertex_q;
        let steady = texture.mapping.fst || a.max(b).max(c) <= 8 * a.min(b).min(c);
        let coordinates = texture.mapping.at_vertices(part.vertices);
        let plane =
            |i: usize| Plane::over(triangle, coordinates.map(|uv| uv[i].into()), Format::Fixed(8));
        let gradients = (0..2).flat_map(|axis| plane(axis).gradients.map(magnitude));
        let (k, l) = (texture.lod.k(), texture.lod.l());
        let nearest = 4 * a.max(b).max(c);
        let lod =
            if texture.lod.from_q() { lod_from_q(k, l, nearest, attributes.exponent) } else { k };
        let level = (lod + 8).clamp(0, 16 * texture.lod.mxl() as i32) / 16;
        if steady { (gradients.fold(0, u32::max) >> level).into() } else { u64::MAX }
    });
    let faint =
        control.a() != control.b() && Constants::from(part.pipeline.record.constants).aref() <= 16;
    let keeps_color = matches!(control.afail(), afail::FB_ONLY | afail::RGB_ONLY);
    let blocky = part.pipeline.texture.is_some_and(|t| !t.lod.mag_linear() || !t.lod.min_linear());
    let sharp = blocky || control.atst() != atst::ALWAYS && !keeps_color && !faint;
    rate_for(
        used.iter().map(steepness).fold(0, u64::max),
        footprint,
        sharp,
        sampling.scale().into(),
    )
}

fn axes(part: &Part, native: bool) -> Option<[Axis; 2]> {
    let texture = part.pipeline.texture.filter(|_| part.drawn)?;
    if !native {
        return Some([Axis::Free; 2]);
    }
    let fills = matches!(part.shape, Shape::Sprite(_) | Shape::Triangle(_));
    let masks = texture.extent.wrap.iter().any(|&axis| Wrap::from_bits(axis).region_repeat());
    if !fills || masks || texture.sampler.indexed() {
        return Some([Axis::Locked; 2]);
    }
    let attributes = &part.attributes;
    let gradient =
        |coordinate: usize, axis: usize| attributes.coordinates[coordinate].gradients[axis];
    let k = |coordinate: usize, axis: usize| {
        let g = magnitude(gradient(coordinate, axis));
        match attributes.size {
            Some(size) => project((g >> 5) as i32, 4 * attributes.vertex_q[2], size[coordinate]),
            None => (g >> 9) as i32,
        }
    };
    let locked = |i: usize| if (gradient(i, i) as i32) < 0 { Axis::Reversed } else { Axis::Locked };
    match [k(0, 0), k(1, 1)] {
        _ if k(0, 1) > 4 || k(1, 0) > 4 => Some([Axis::Free; 2]),
        [..96, ..96] => None,
        [(384..), (384..)] => Some([0, 1].map(locked)),
        k => Some([0, 1].map(|i| if (k[i] - 256).abs() <= 4 { locked(i) } else { Axis::Free })),
    }
}

impl<'a> Policy<'a> {
    pub fn new(part: &'a Part, sampling: Sampling) -> Self {
        let (native, rate) = (is_native(part, sampling), shading_rate(part, sampling));
        let offset = |sample| if native { [0, 0] } else { rate.group(sampling, sample).1 };
        Self {
            part,
            sampling,
            native,
            pixels: part.pipeline.pixels_of(part.vertices),
            shading_offsets: (0..sampling.offsets().len()).map(offset).collect(),
            axes: axes(part, native),
        }
    }

    /// Where a sample takes coverage and Z, if it can be drawn at all.
    pub fn coverage_offset(&self, [x, y]: Point, sample: usize) -> Option<Point> {
        if self.native || sample == 0 {
            return Some([0, 0]);
        }
        let smoothed =
            matches!(self.part.shape, Shape::Fringe { .. }) && self.sampling.scale() == 1;
        let within = self.pixels.contains(Rect::new(x, y, x + 1, y + 1));
        (within && !smoothed).then(|| self.sampling.offsets()[sample])
    }

    /// Where a sample takes colour, fog and the level of detail.
    pub fn shading_offset(&self, sample: usize) -> Point {
        self.shading_offsets[sample]
    }

    /// The plane that a sample's texels come from, and its texture coordinates.
    pub fn texel(&self, pixel: Point, sample: usize) -> (usize, [i32; 2]) {
        let coordinate = |axis: usize, offset: Point| {
            self.part.attributes.coordinate_at(axis, [0, 1].map(|i| 16 * pixel[i] + offset[i]))
        };
        let range: Range = match self.part.reads {
            Reads::Texels(range) => range,
            _ => EVERYWHERE,
        };
        let Some(axes) = self.axes.filter(|_| sample != 0) else {
            let offset = self.shading_offset(sample);
            return (0, [0, 1].map(|i| coordinate(i, offset).clamp(range[i][0], range[i][1])));
        };
        let (offsets, own) = (self.sampling.offsets(), self.sampling.offsets()[sample]);
        let taken = [0, 1].map(|i| coordinate(i, if axes[i] == Axis::Free { own } else { [0, 0] }));
        let wanted = [0, 1].map(|i| match axes[i] {
            Axis::Locked => own[i],
            Axis::Reversed => (-own[i]).min(7),
            Axis::Free => (taken[i] & 15) - 8,
        });
        let plane = nearest_sample(self.sampling, wanted);
        let linear = self.part.pipeline.texture.is_some_and(|texture| texture.extent.linear);
        let is_sprite = matches!(self.part.shape, Shape::Sprite(_));
        let coordinates = [0, 1].map(|i| {
            let (free, [low, high]) = (axes[i] == Axis::Free, range[i]);
            let [low, high] = match (free && is_sprite, linear) {
                (false, _) => [low, high],
                (true, false) => [low & !15, high | 15],
                (true, true) => [((low - 8) & !15) + 8, ((high + 7) & !15) + 8],
            };
            (taken[i] - if free && linear { offsets[plane][i] } else { 0 }).clamp(low, high)
        });
        (plane, coordinates)
    }
}
