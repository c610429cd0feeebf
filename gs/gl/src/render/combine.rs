//! Plans the passes that give a fragment its colour.
//!
//! The GS has one texture unit, which multiplies. Any other texture function, further units and the
//! secondary colour each take a pass that blends into the result so far. That result lies in the
//! colour buffer if fragments replace their pixels. If they are blended or alpha-tested it lies in
//! the scratch buffer, which a last pass reads as a texture.

use glam::{BVec2, Vec2, Vec3, Vec4, vec4};
use tessera_model::reg::{self, ztst};

use super::fragment;
use super::heap::{Heap, View};
use super::stream::{Target, blend};
use super::texture::{self, Textures};
use super::window::SCRATCH;
use crate::command::{Capability, ColorControl, Filter, Format, TexEnv, Wrap};
use crate::error::ErrorCode::OutOfMemory;
use crate::error::Result;
use crate::state::{State, UNITS};

const ALPHA_BITS: u32 = 0xFF00_0000;

/// What a pass takes from each vertex for its colour.
#[derive(Clone, Copy)]
pub enum Paint {
    Primary,
    Secondary,
    /// The primary alpha, in every channel.
    Alpha,
    /// F, as its place in a PACKED XYZF2 holds it, in every channel.
    Fog,
}

/// A texture unit that is in use.
#[derive(Clone, Copy)]
pub struct Sampler {
    pub unit: usize,
    pub view: View,
    pub format: Format,
    pub size: Vec2,
    /// Half the range of S and T that is accurate.
    pub reach: Vec2,
    /// Whether that range starts at zero. The GS truncates towards zero, which would move the edges
    /// of magnified texels at negative coordinates.
    pub positive: bool,
    pub repeats: BVec2,
    /// Whether the level of detail matters.
    pub has_levels: bool,
}

#[derive(Clone, Copy)]
pub enum Texels {
    None,
    Unit(Sampler),
    /// The scratch buffer's pixel at the fragment's position.
    Scratch,
}

#[derive(Clone, Copy)]
pub struct Pass {
    pub target: Target,
    /// Z is the largest, whatever the vertices have.
    pub in_front: bool,
    pub texels: Texels,
    /// TCC.
    pub texel_alpha: bool,
    /// RGBA is `paint * scale + bias`.
    pub paint: Paint,
    pub scale: Vec4,
    pub bias: Vec4,
}

impl Pass {
    /// The primary colour, with a texture if given.
    fn primary(sampler: Option<Sampler>) -> Self {
        let one = if sampler.is_some() { 128.0 } else { 255.0 };
        Self {
            target: Target::plain(SCRATCH),
            in_front: false,
            texels: sampler.map_or(Texels::None, Texels::Unit),
            texel_alpha: false,
            paint: Paint::Primary,
            scale: vec4(one, one, one, 128.0),
            bias: Vec4::ZERO,
        }
    }

    /// A texture as it is.
    fn texture(sampler: Sampler) -> Self {
        let (scale, bias) = (Vec4::ZERO, Vec4::splat(128.0));
        Self { texel_alpha: true, scale, bias, ..Self::primary(Some(sampler)) }
    }

    fn blended(self, blend: reg::Alpha) -> Self {
        Self { target: Target { blend: Some(blend), ..self.target }, ..self }
    }

    fn masked(self, mask: u32) -> Self {
        Self { target: Target { mask: self.target.mask | mask, ..self.target }, ..self }
    }

    /// Takes alpha from the vertex unless `replaced`, times the texel's if `textured`.
    fn with_alpha(self, replaced: bool, textured: bool) -> Self {
        let (scale, bias) = if replaced { (0.0, 128.0) } else { (128.0, 0.0) };
        let (scale, bias) = (self.scale.with_w(scale), self.bias.with_w(bias));
        Self { texel_alpha: textured, scale, bias, ..self }
    }

    /// Draws to `target`. Without a depth test, the renderer would take flat triangles for 2D art and
    /// not anti-alias them, so they get one that they always pass.
    fn to(self, mut target: Target) -> Self {
        let in_front = target.test.ztst() == ztst::ALWAYS && !target.write_z;
        if in_front {
            target.test.set_ztst(ztst::GEQUAL);
        }
        Self { target, in_front, ..self }
    }
}

#[derive(Default)]
pub struct Plan {
    /// Passes that multiply alphas in the scratch buffer's green, which then becomes its alpha.
    pub alpha: Vec<Pass>,
    /// Passes that draw to the scratch buffer.
    pub scratch: Vec<Pass>,
    /// Passes that draw to the colour buffer.
    pub direct: Vec<Pass>,
    /// For each unit in use, the most that S and T may change along an edge.
    pub spans: [Option<Vec2>; UNITS],
    /// The units whose alphas are multiplied.
    factors: Vec<Sampler>,
}

impl Plan {
    /// The one pass, if it is enough.
    #[inline(always)]
    pub fn single(&self) -> Option<&Pass> {
        if self.direct.len() == 1 && self.scratch.is_empty() { self.direct.first() } else { None }
    }

    pub fn update(&mut self, state: &State, textures: &Textures, heap: &Heap) -> Result {
        let target = fragment::target(state)?;
        self.alpha.clear();
        self.direct.clear();
        let replaced = self.combine(state, textures, heap)?;
        let by_alpha = target.blend.is_some_and(|blend| blend.c() == blend::BY_ALPHA);
        if !by_alpha && !target.test.ate() {
            self.factors.clear();
        }

        let only = match (&self.scratch[..], &self.factors[..]) {
            (&[pass], []) => Some(pass),
            (&[pass], &[factor]) => match pass.texels {
                Texels::Unit(sampler) if sampler.unit == factor.unit => Some(pass),
                // The unit has no colour, so its texels are white.
                Texels::None => Some(Pass::primary(Some(factor))),
                _ => None,
            },
            _ => None,
        };
        let textured = !self.factors.is_empty();
        if let Some(pass) = only {
            self.scratch.clear();
            self.direct.push(pass.with_alpha(replaced, textured).to(target));
        } else if target.blend.is_none() && !target.test.ate() {
            self.in_place(target);
        } else {
            self.multiply_alphas(replaced);
            let last = Pass { texels: Texels::Scratch, ..Pass::primary(None) };
            let last = Pass { scale: Vec4::ZERO, bias: Vec4::splat(128.0), ..last };
            self.direct.push(last.with_alpha(textured, textured).to(target));
        }
        Ok(())
    }

    /// Fills `scratch` with the passes for colour, and `factors`. Returns whether a texture replaces
    /// the primary alpha.
    fn combine(&mut self, state: &State, textures: &Textures, heap: &Heap) -> Result<bool> {
        let passes = &mut self.scratch;
        passes.clear();
        passes.push(Pass::primary(None));
        self.factors.clear();
        self.spans = [None; UNITS];
        let mut replaced = false;
        for (index, unit) in state.units.iter().enumerate() {
            let Some(sampler) = sampler(state, index, textures, heap)? else { continue };
            self.spans[index] = Some(sampler.reach * 2.0 - 1.0);
            let format = sampler.format;
            let untextured = matches!(passes[..], [Pass { texels: Texels::None, .. }]);
            match (unit.function, format) {
                (TexEnv::Decal, Format::Rgba) => {
                    passes.push(Pass::texture(sampler).blended(blend::MIX))
                }
                (TexEnv::Decal, Format::Luminance | Format::LuminanceAlpha)
                | (_, Format::Alpha) => {}
                (TexEnv::Replace | TexEnv::Decal, _) => {
                    passes.clear();
                    passes.push(Pass::texture(sampler));
                }
                (TexEnv::Modulate, _) if untextured => passes[0] = Pass::primary(Some(sampler)),
                (TexEnv::Modulate, _) => {
                    passes.extend(planes(sampler, Vec3::ZERO, blend::SCALE_DESTINATION))
                }
                (TexEnv::Blend, _) => {
                    passes.extend(planes(sampler, unit.color.truncate(), blend::MIX))
                }
                (TexEnv::Add, _) => passes.push(Pass::texture(sampler).blended(blend::ADD)),
            }
            if unit.function != TexEnv::Decal && !matches!(format, Format::Rgb | Format::Luminance)
            {
                if unit.function == TexEnv::Replace {
                    self.factors.clear();
                    replaced = true;
                }
                self.factors.push(sampler);
            }
        }
        let secondary = match state.enabled.has(Capability::Lighting) {
            true => state.lighting.color_control == ColorControl::SeparateSpecular,
            false => state.enabled.has(Capability::ColorSum),
        };
        if secondary {
            passes
                .push(Pass { paint: Paint::Secondary, ..Pass::primary(None) }.blended(blend::ADD));
        }
        Ok(replaced)
    }

    /// Moves the passes to the colour buffer. Only the last writes Z, so that all pass the same test.
    fn in_place(&mut self, target: Target) {
        if let Some([r, g, b, _]) = target.fog {
            let bias = vec4(r.into(), g.into(), b.into(), 127.75);
            let fog =
                Pass { paint: Paint::Fog, scale: Vec4::W / -32.0, bias, ..Pass::primary(None) };
            self.scratch.push(fog.blended(blend::MIX));
        }
        let count = self.scratch.len();
        self.direct.extend(self.scratch.drain(..).enumerate().map(|(index, pass)| {
            let (mask, blend) = (target.mask | pass.target.mask, pass.target.blend);
            let write_z = target.write_z && index + 1 == count;
            pass.to(Target { mask, blend, write_z, fog: None, ..target })
        }));
    }

    fn multiply_alphas(&mut self, replaced: bool) {
        self.scratch.iter_mut().for_each(|pass| *pass = pass.masked(ALPHA_BITS));
        match self.factors[..] {
            [] => {}
            [factor] => {
                self.scratch
                    .push(Pass::texture(factor).with_alpha(replaced, true).masked(!ALPHA_BITS));
            }
            ref factors => {
                let start = Pass::primary(None).with_alpha(replaced, false);
                let (scale, bias) = (Vec4::splat(start.scale.w), Vec4::splat(start.bias.w));
                self.alpha.push(Pass { paint: Paint::Alpha, scale, bias, ..start });
                let multiply = |&factor| Pass::texture(factor).blended(blend::SCALE_DESTINATION);
                self.alpha.extend(factors.iter().map(multiply));
            }
        }
        self.alpha
            .iter_mut()
            .chain(&mut self.scratch)
            .for_each(|pass| *pass = pass.to(pass.target));
    }
}

/// The passes that blend with a constant colour, each channel by that channel of a texture.
fn planes(sampler: Sampler, color: Vec3, blend: reg::Alpha) -> impl Iterator<Item = Pass> {
    let grey = matches!(sampler.format, Format::Luminance | Format::LuminanceAlpha);
    (0..if grey { 1 } else { 3 }).map(move |channel| {
        let view = View { plane: Some(channel), ..sampler.view };
        let pass = Pass::texture(Sampler { view, ..sampler });
        let pass = Pass { bias: (color * 255.0).extend(128.0), ..pass }.blended(blend);
        pass.masked(if grey { 0 } else { !(0xFF << (8 * channel)) })
    })
}

/// `None` if the unit is off or its texture is incomplete.
fn sampler(
    state: &State,
    unit: usize,
    textures: &Textures,
    heap: &Heap,
) -> Result<Option<Sampler>> {
    let view = View { name: state.units[unit].name, plane: None };
    let texture = textures.get(view.name).filter(|_| state.units[unit].enabled);
    let Some((texture, base)) = texture.and_then(|texture| Some((texture, texture.complete()?)))
    else {
        return Ok(None);
    };
    OutOfMemory.unless(
        view.blocks(texture) <= heap.capacity(),
        "the texture does not fit in local memory beside the accumulation buffer",
    )?;
    let positive = texture.mag_filter == Filter::Nearest;
    Ok(Some(Sampler {
        unit,
        view,
        format: base.format,
        size: texture::texels(base.size),
        reach: texture::reach(base.size) / if positive { 2.0 } else { 1.0 },
        positive,
        repeats: BVec2::from_array(texture.wrap.map(|wrap| wrap == Wrap::Repeat)),
        has_levels: texture.min_filter != texture.mag_filter,
    }))
}
