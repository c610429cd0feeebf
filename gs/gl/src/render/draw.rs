//! Draws triangles with the passes that the state needs.

use tessera_model::memory::{Buffer, Psm, Rect};
use tessera_model::reg::Topology;

use super::combine::{Pass, Plan, Texels};
use super::heap::Heap;
use super::layer::Layer;
use super::stream::{Gif, Sprites, Target, bind_buffer};
use super::strip::Strip;
use super::texture::Textures;
use super::window::{self, SCRATCH, SCRATCH_ROWS};
use crate::error::Result;
use crate::geometry::setup::Triangles;
use crate::geometry::vertex::Vertex;
use crate::state::State;

#[derive(Default)]
pub struct Renderer {
    pub textures: Textures,
    pub heap: Heap,
    pub plan: Plan,
    /// The scissor box within the viewport.
    rect: Rect,
    strip: Strip,
    layer: Layer,
}

impl Renderer {
    /// Takes up the state, which must not change before `finish`.
    pub fn prepare(&mut self, gif: &mut Gif, state: &State) -> Result {
        self.plan.update(state, &self.textures, &self.heap)?;
        self.rect = state.fragment.scissor(state.enabled).intersect(state.viewport.rect());
        if let Some(pass) = self.plan.single().filter(|_| !self.rect.is_empty()) {
            self.strip = bind(gif, &mut self.heap, &self.textures, pass, self.rect, 0);
        }
        Ok(())
    }

    pub fn on<'a, 'b>(&'a mut self, gif: &'a mut Gif<'b>) -> Drawing<'a, 'b> {
        Drawing { renderer: self, gif }
    }

    /// Draws the triangles that were held back.
    pub fn finish(&mut self, gif: &mut Gif) {
        let Self { textures, heap, plan, layer, .. } = self;
        let touched = layer.pixels().intersect(self.rect);
        let mut draw = |gif: &mut Gif, passes: &[Pass], rect, top| {
            for pass in passes {
                let mut strip = bind(gif, heap, textures, pass, rect, top);
                for (corners, side) in layer.within(rect) {
                    strip.triangle(gif, pass, corners.each_ref(), *side);
                }
            }
        };
        if !plan.scratch.is_empty() {
            for (top, rect) in window::bands(touched) {
                if !plan.alpha.is_empty() {
                    draw(gif, &plan.alpha, rect, top);
                    green_to_alpha(gif, rect);
                }
                draw(gif, &plan.scratch, rect, top);
                draw(gif, &plan.direct, rect, top);
            }
        } else if !touched.is_empty() {
            draw(gif, &plan.direct, self.rect, 0);
        }
        self.layer.clear();
    }

    #[inline(never)]
    fn hold(&mut self, gif: &mut Gif, corners: [&Vertex; 3], side: usize) {
        if !self.layer.add(corners, side) {
            self.finish(gif);
            self.layer.add(corners, side);
        }
    }
}

/// A renderer with its stream.
pub struct Drawing<'a, 'b> {
    renderer: &'a mut Renderer,
    gif: &'a mut Gif<'b>,
}

impl Triangles for Drawing<'_, '_> {
    #[inline]
    fn triangle(&mut self, corners: [&Vertex; 3], side: usize) {
        let renderer = &mut *self.renderer;
        match renderer.plan.single() {
            _ if renderer.rect.is_empty() => {}
            Some(pass) => renderer.strip.triangle(self.gif, pass, corners, side),
            None => renderer.hold(self.gif, corners, side),
        }
    }
}

/// Sets the registers for a pass within `rect`, with the scratch buffer standing at row `top`.
fn bind(
    gif: &mut Gif,
    heap: &mut Heap,
    textures: &Textures,
    pass: &Pass,
    rect: Rect,
    top: i32,
) -> Strip {
    match &pass.texels {
        Texels::None => {}
        Texels::Scratch => bind_buffer(gif, SCRATCH, SCRATCH_ROWS, pass.texel_alpha),
        Texels::Unit(sampler) => {
            if let Some(texture) = textures.get(sampler.view.name) {
                heap.bind(gif, sampler.view, texture, pass.texel_alpha);
            }
        }
    }
    let prim = pass.target.bind(gif, rect, if pass.target.buffer == SCRATCH { top } else { 0 });
    let textured = !matches!(pass.texels, Texels::None);
    gif.begin_strip(prim.with_prim(Topology::TriangleStrip).with_iip(true).with_tme(textured));
    Strip::new(top)
}

/// Copies green to alpha in the pages of the scratch buffer that lie under `rect`. Seen as CT16, the
/// halves of a pixel are eight columns apart, and the mask keeps the low byte of the upper half.
fn green_to_alpha(gif: &mut Gif, rect: Rect) {
    let halves = Buffer { psm: Psm::Ct16, ..SCRATCH };
    let pages = Rect::new(rect.x0 & !63, 0, (rect.x1 + 63) & !63, 2 * SCRATCH_ROWS as i32);
    let columns = (pages.x0..pages.x1).step_by(16).map(|x| Rect { x0: x + 8, x1: x + 16, ..pages });
    let target = Target { mask: 0x3FFF, ..Target::plain(halves) };
    Sprites::copy(target, halves, [-8, 0]).draw_parts(gif, pages, columns);
}
