//! The pixel pipeline's state, reduced to what can affect local memory.

use crate::context::Registers;
use crate::footprint::Lanes;
use crate::memory::{Buffer, Psm, Rect};
use crate::reg::{Topology, afail, atst, ztst};
use crate::sampling::Sampling;
use crate::texture::Texture;
use crate::vertex::Vertex;
use crate::work::layout::{self, Blend, Constants, Control, Draw, Extra, pair};

/// The options that drawing depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub sampling: Sampling,
    /// Always sample the base level. The game can see the difference.
    pub no_mipmaps: bool,
    /// Ignore DTHE. The game can see the difference.
    pub no_dither: bool,
}

/// The frame or Z buffer of a draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attachment {
    pub buffer: Buffer,
    pub written: Lanes,
    /// The lanes read or written.
    pub touched: Lanes,
}

/// Everything about a draw but its vertices and palette.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    /// The frame buffer, then the Z buffer.
    pub attachments: [Attachment; 2],
    pub texture: Option<Texture>,
    pub scissor: Rect,
    pub offset: [i32; 2],
    pub control: Control,
    /// Lacks the addresses that scheduling decides.
    pub record: Draw,
}

impl Pipeline {
    pub fn new(registers: &Registers, settings: &Settings) -> Self {
        let (context, prim) = (registers.context(), registers.prim);
        let (test, alpha) = (context.test, context.alpha);
        let (mut frame, z) = (context.frame_buffer(), context.z_buffer());
        let shape = match prim.prim() {
            Topology::Point | Topology::Reserved => layout::SHAPE_POINT,
            Topology::Line | Topology::LineStrip => layout::SHAPE_LINE,
            Topology::Sprite => layout::SHAPE_SPRITE,
            _ => layout::SHAPE_TRIANGLE,
        };
        let aa1 = prim.aa1() && matches!(shape, layout::SHAPE_LINE | layout::SHAPE_TRIANGLE);

        let stored = match frame.psm.bits() {
            16 => 0x80F8_F8F8,
            _ => frame.psm.max() << frame.psm.shift(),
        };
        if frame.psm.is_indexed() {
            frame.psm = Psm::Ct32;
        }
        let mut frame_mask = stored & !context.frame.fbmsk();
        let depth = if test.zte() { test.ztst() } else { ztst::ALWAYS };
        let mut z_write = test.zte() && !context.zbuf.zmsk();
        let mut alpha_test = if test.ate() { test.atst() } else { atst::ALWAYS };
        let alpha_fail = match test.afail() {
            afail::RGB_ONLY if frame.psm.bits() != 32 => afail::FB_ONLY,
            other => other,
        };
        if alpha_test == atst::NEVER {
            alpha_test = atst::ALWAYS;
            z_write &= alpha_fail == afail::ZB_ONLY;
            frame_mask &= [0, u32::MAX, 0, 0xFF_FFFF][alpha_fail as usize];
        }
        if depth == ztst::NEVER || test.date() && frame.psm.bits() == 24 {
            (frame_mask, z_write) = (0, false);
        }

        let blends = (prim.abe() || aa1) && frame_mask & 0xFF_FFFF != 0;
        let [a, b, c, d] = match blends {
            true => [alpha.a().min(2), alpha.b().min(2), alpha.c().min(2), alpha.d().min(2)],
            false => [2, 2, 2, 0],
        };
        let reads_alpha = test.date() || c == 1;
        let frame_read = if reads_alpha { 0xFF00_0000 } else { 0 };
        let z_lanes = |used: bool| if used { Lanes::of(z.psm) } else { Lanes::NONE };
        let shades = frame_mask != 0 || z_write && alpha_test != atst::ALWAYS;
        let texture = (prim.tme() && shades).then(|| Texture::new(registers, settings.no_mipmaps));

        let control = Control::new()
            .with_shape(shape)
            .with_iip(prim.iip())
            .with_tme(texture.is_some())
            .with_fge(prim.fge())
            .with_abe(prim.abe())
            .with_aa1(aa1)
            .with_atst(alpha_test)
            .with_afail(alpha_fail)
            .with_date(test.date())
            .with_datm(test.datm())
            .with_ztst(depth)
            .with_z_write(z_write)
            .with_z_narrowing(4 - z.psm.bits() / 8)
            .with_a(a)
            .with_b(b)
            .with_c(c)
            .with_pabe(blends && registers.pabe & 1 != 0)
            .with_dthe(registers.dthe & 1 != 0 && !settings.no_dither)
            .with_colclamp(registers.colclamp & 1 != 0)
            .with_fba(context.fba & 1 != 0)
            .with_frame_24(frame.psm.bits() == 24);
        let scissor = context.scissor_rect();
        let offset = [context.xyoffset.ofx().into(), context.xyoffset.ofy().into()];
        let record = Draw {
            control: control.into_bits(),
            frame_mask,
            blend: Blend::new()
                .with_source(128 * u32::from(d == 0))
                .with_destination(128 * u32::from(d == 1))
                .with_source_per_c(i32::from(a == 0) - i32::from(b == 0))
                .with_destination_per_c(i32::from(a == 1) - i32::from(b == 1))
                .into_bits(),
            constants: Constants::new()
                .with_fix(alpha.fix().into())
                .with_aref(test.aref().into())
                .with_ta0(registers.texa.ta0().into())
                .with_ta1(registers.texa.ta1().into())
                .into_bits(),
            extra: Extra::new()
                .with_fogcol(registers.fogcol.into_bits() as u32 & 0xFF_FFFF)
                .with_scanmsk(registers.scanmsk as u32 & 3)
                .into_bits(),
            dimx_low: registers.dimx as u32,
            dimx_high: (registers.dimx >> 32) as u32,
            scissor_min: pair(scissor.x0, scissor.y0),
            scissor_max: pair(scissor.x1 - 1, scissor.y1 - 1),
            xyoffset: pair(offset[0], offset[1]),
            ..Draw::default()
        };
        let attachments = [
            Attachment {
                buffer: frame,
                written: Lanes::of_bits(frame.psm, frame_mask),
                touched: Lanes::of_bits(frame.psm, frame_mask | frame_read),
            },
            Attachment {
                buffer: z,
                written: z_lanes(z_write),
                touched: z_lanes(z_write || depth >= ztst::GEQUAL),
            },
        ];
        Self { attachments, texture, scissor, offset, control, record }
    }

    /// Whether any pixel can change.
    pub fn draws(&self) -> bool {
        !self.scissor.is_empty() && self.attachments.iter().any(|a| !a.written.is_empty())
    }

    /// The pixels in which primitives with vertices from `min` to `max` can write any sample.
    #[inline]
    pub fn pixels(&self, min: [i32; 2], max: [i32; 2]) -> Rect {
        let (before, after) = match self.control.shape() {
            layout::SHAPE_SPRITE => (15, 15),
            layout::SHAPE_LINE => (-16, 48),
            _ if self.control.aa1() => (-16, 48),
            _ => (8, 24),
        };
        let first = |i: usize| (min[i] - self.offset[i] + before) >> 4;
        let end = |i: usize| (max[i] - self.offset[i] + after) >> 4;
        Rect::new(first(0), first(1), end(0), end(1)).intersect(self.scissor)
    }

    /// [`Self::pixels`] for one primitive.
    #[inline]
    pub fn pixels_of(&self, vertices: &[Vertex; 3]) -> Rect {
        let (min, max) = bounds(vertices.each_ref());
        self.pixels(min, max)
    }
}

/// The least and greatest position of a primitive's vertices.
#[inline(always)]
pub fn bounds([a, b, c]: [&Vertex; 3]) -> ([i32; 2], [i32; 2]) {
    let ([ax, ay], [bx, by], [cx, cy]) = (a.position(), b.position(), c.position());
    ([ax.min(bx).min(cx), ay.min(by).min(cy)], [ax.max(bx).max(cx), ay.max(by).max(cy)])
}
