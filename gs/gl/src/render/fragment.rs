//! The per-fragment operations, as values of the GS's registers.

use tessera_model::memory::Rect;
use tessera_model::reg::{self, atst, ztst};

use super::stream::{Target, blend};
use super::window::{self, Area, COLOR, HEIGHT, MAX_Z, WIDTH};
use crate::command::{Capability, Compare, Equation, Factor};
use crate::error::ErrorCode::{InvalidEnum, InvalidOperation};
use crate::error::Result;
use crate::state::{Enabled, State};

#[derive(Clone, Copy)]
pub struct Fragment {
    pub scissor: Area,
    pub alpha_func: (Compare, f32),
    depth_func: Compare,
    /// The GS passes only the greater Z, so Z runs against depth unless this is set.
    z_follows_depth: bool,
    pub depth_mask: bool,
    /// FBMSK.
    pub color_mask: u32,
    pub factors: [Factor; 2],
    pub equation: Equation,
    pub constant_alpha: f32,
}

impl Default for Fragment {
    fn default() -> Self {
        Self {
            scissor: Area { x: 0, y: 0, width: WIDTH, height: HEIGHT },
            alpha_func: (Compare::Always, 0.0),
            depth_func: Compare::Less,
            z_follows_depth: false,
            depth_mask: true,
            color_mask: 0,
            factors: [Factor::One, Factor::Zero],
            equation: Equation::Add,
            constant_alpha: 0.0,
        }
    }
}

/// The GS's alpha, in which 128 is one.
pub fn alpha_byte(alpha: f32) -> u8 {
    (alpha.clamp(0.0, 1.0) * 128.0 + 0.5) as u8
}

impl Fragment {
    /// Returns whether the depth buffer must be inverted for the new function.
    pub fn set_depth_func(&mut self, compare: Compare) -> Result<bool> {
        let before = self.z_follows_depth;
        match compare {
            Compare::Less | Compare::Lequal => self.z_follows_depth = false,
            Compare::Greater | Compare::Gequal => self.z_follows_depth = true,
            Compare::Never | Compare::Always => {}
            Compare::Equal | Compare::NotEqual => {
                return Err(InvalidEnum.because("the GS has no EQUAL or NOTEQUAL depth test"));
            }
        }
        self.depth_func = compare;
        Ok(before != self.z_follows_depth)
    }

    pub fn set_factors(&mut self, factors: [Factor; 2]) -> Result {
        let known = |&equation| formula(factors, equation).is_some();
        InvalidEnum.unless(Equation::ALL.iter().any(known), INEXPRESSIBLE)?;
        self.factors = factors;
        Ok(())
    }

    /// The Z that stands for a depth.
    pub fn z(&self, depth: f32) -> f32 {
        let z = (depth.clamp(0.0, 1.0) * MAX_Z as f32).round();
        if self.z_follows_depth { z } else { MAX_Z as f32 - z }
    }

    pub fn scissor(&self, enabled: Enabled) -> Rect {
        if enabled.has(Capability::ScissorTest) { self.scissor.rect() } else { window::ALL }
    }
}

/// The colour buffer behind fog, the tests and blending. With the depth test off it has ZTST ALWAYS.
pub fn target(state: &State) -> Result<Target> {
    let (fragment, enabled) = (&state.fragment, state.enabled);
    let mut target = Target { mask: fragment.color_mask, ..Target::plain(COLOR) };
    target.fog = state.fog().map(|fog| window::bytes(fog.color));
    if enabled.has(Capability::AlphaTest) {
        let (compare, reference) = fragment.alpha_func;
        let atst = match compare {
            Compare::Never => atst::NEVER,
            Compare::Less => atst::LESS,
            Compare::Equal => atst::EQUAL,
            Compare::Lequal => atst::LEQUAL,
            Compare::Greater => atst::GREATER,
            Compare::NotEqual => atst::NOTEQUAL,
            Compare::Gequal => atst::GEQUAL,
            Compare::Always => atst::ALWAYS,
        };
        target.test = target.test.with_ate(true).with_atst(atst).with_aref(alpha_byte(reference));
    }
    if enabled.has(Capability::DepthTest) {
        target.write_z = fragment.depth_mask;
        target.test.set_ztst(match fragment.depth_func {
            Compare::Never => ztst::NEVER,
            Compare::Less | Compare::Greater => ztst::GREATER,
            Compare::Lequal | Compare::Gequal => ztst::GEQUAL,
            _ => ztst::ALWAYS,
        });
    }
    if enabled.has(Capability::Blend) {
        let (alpha, constant) = formula(fragment.factors, fragment.equation)
            .ok_or(InvalidOperation.because(INEXPRESSIBLE))?;
        let fix = if constant { alpha_byte(fragment.constant_alpha) } else { 128 };
        target.blend = Some(alpha.with_fix(fix));
    }
    Ok(target)
}

const INEXPRESSIBLE: &str = "the GS blends only as (A - B) * C + D, where A, B and D are the \
    source, the destination or zero, and C is the source's or the constant alpha";

/// The formula that equals a blend function, and whether its FIX is the constant alpha.
fn formula(factors: [Factor; 2], equation: Equation) -> Option<(reg::Alpha, bool)> {
    // A factor as its multiples of one, the source's alpha and the constant alpha.
    let terms = |factor| match factor {
        Factor::Zero | Factor::OneMinusDstAlpha => Some([0, 0, 0]),
        Factor::One | Factor::DstAlpha => Some([1, 0, 0]),
        Factor::SrcAlpha => Some([0, 1, 0]),
        Factor::OneMinusSrcAlpha => Some([1, -1, 0]),
        Factor::ConstantAlpha => Some([0, 0, 1]),
        Factor::OneMinusConstantAlpha => Some([1, 0, -1]),
        _ => None,
    };
    let signed =
        |side: usize, negative| Some(terms(factors[side])?.map(|n| if negative { -n } else { n }));
    let wanted = [
        signed(0, equation == Equation::ReverseSubtract)?,
        signed(1, equation == Equation::Subtract)?,
    ];
    (0..81).find_map(|choice: u32| {
        let [d, b, a, term] = [1, 3, 9, 27].map(|digit| choice / digit % 3);
        let weight = |input| {
            let mut terms = [i32::from(d == input), 0, 0];
            terms[term as usize] += i32::from(a == input) - i32::from(b == input);
            terms
        };
        let c = if term == 1 { blend::BY_ALPHA } else { blend::BY_FIX };
        let found = [weight(blend::SOURCE), weight(blend::DESTINATION)] == wanted;
        found.then(|| (blend::formula(a, b, c, d), term == 2))
    })
}
