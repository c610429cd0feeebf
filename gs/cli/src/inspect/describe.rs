//! Registers, draws and transfers in the manual's words.

use std::fmt::{Debug, Write};

use tessera_model::crtc::Circuit;
use tessera_model::memory::{Buffer, Rect};
use tessera_model::privileged::Privileged;
use tessera_model::reg::{self, *};
use tessera_model::snapshot::Transfer;

use super::Draw;

/// A register's fields as `NAME=value`, taken from its `Debug` form.
fn fields<R: From<u64> + Debug>(value: u64) -> String {
    let text = format!("{:?}", R::from(value));
    let inside = text.split(['{', '}']).nth(1).unwrap_or_default().trim();
    let pairs = inside.replace(": ", "=").replace(',', "");
    pairs.replace("true", "1").replace("false", "0").to_uppercase()
}

/// A write's register and the fields of its value.
pub fn write(address: u8, value: u64) -> String {
    let fixed = |sixteenths: u32| f64::from(sixteenths) / 16.0;
    let float = |shift: u32| f32::from_bits((value >> shift) as u32);
    let xy = || format!("X={} Y={}", fixed(value as u16 as u32), fixed(value as u32 >> 16));
    let meaning = match address {
        PRIM => fields::<Prim>(value),
        PRMODE => fields::<Prim>(value).split_once(' ').unwrap_or_default().1.into(),
        RGBAQ | RGBAQ_ALIAS => {
            let [r, g, b, a, ..] = value.to_le_bytes();
            format!("R={r} G={g} B={b} A={a} Q={:?}", float(32))
        }
        ST => format!("S={:?} T={:?}", float(0), float(32)),
        UV => format!("U={} V={}", fixed(Uv::from(value).u()), fixed(Uv::from(value).v())),
        XYZ2 | XYZ3 => format!("{} Z={}", xy(), Xyz::from(value).z()),
        XYZF2 | XYZF3 => format!("{} Z={} F={}", xy(), Xyzf::from(value).z(), value >> 56),
        FOG => fields::<Fog>(value),
        TEX0_1 | TEX0_2 | TEX2_1 | TEX2_2 => fields::<Tex0>(value),
        TEX1_1 | TEX1_2 => fields::<Tex1>(value),
        CLAMP_1 | CLAMP_2 => fields::<Clamp>(value),
        MIPTBP1_1 | MIPTBP1_2 | MIPTBP2_1 | MIPTBP2_2 => fields::<Miptbp>(value),
        XYOFFSET_1 | XYOFFSET_2 => {
            let offset = Xyoffset::from(value);
            format!("OFX={} OFY={}", fixed(offset.ofx().into()), fixed(offset.ofy().into()))
        }
        TEXCLUT => fields::<Texclut>(value),
        TEXA => fields::<Texa>(value),
        FOGCOL => fields::<Fogcol>(value),
        SCISSOR_1 | SCISSOR_2 => fields::<Scissor>(value),
        ALPHA_1 | ALPHA_2 => fields::<Alpha>(value),
        TEST_1 | TEST_2 => fields::<Test>(value),
        FRAME_1 | FRAME_2 => {
            let frame = Frame::from(value);
            let (fbp, fbw, psm) = (frame.fbp(), frame.fbw(), frame.psm().name());
            format!("FBP={fbp} FBW={fbw} PSM={psm} FBMSK={:08X}", frame.fbmsk())
        }
        ZBUF_1 | ZBUF_2 => fields::<Zbuf>(value),
        BITBLTBUF => fields::<Bitbltbuf>(value),
        TRXPOS => fields::<Trxpos>(value),
        TRXREG => fields::<Trxreg>(value),
        _ => String::new(),
    };
    let name = reg::name(address).map_or_else(|| format!("0x{address:02X}"), String::from);
    format!("{name:<11} {value:016X} {meaning}").trim_end().into()
}

/// A buffer as `tessera vram` takes it.
pub fn buffer(buffer: Buffer) -> String {
    format!("{} base {} width {}", buffer.psm.name(), buffer.bp, buffer.bw)
}

/// The first and last pixel of a rectangle.
pub fn area(rect: Rect) -> String {
    if rect.is_empty() {
        return "outside the scissor".into();
    }
    format!("{},{} to {},{}", rect.x0, rect.y0, rect.x1 - 1, rect.y1 - 1)
}

pub fn topology(topology: Topology) -> &'static str {
    match topology {
        Topology::Point | Topology::Reserved => "points",
        Topology::Line | Topology::LineStrip => "lines",
        Topology::Triangle | Topology::TriangleStrip | Topology::TriangleFan => "triangles",
        Topology::Sprite => "sprites",
    }
}

pub fn draw(draw: &Draw) -> String {
    let (prim, context) = (draw.registers.prim, draw.registers.context());
    let kind = topology(prim.prim());
    let kind = &kind[..kind.len() - usize::from(draw.primitives == 1)];
    let (frame, bounds) = (buffer(context.frame_buffer()), area(draw.bounds));
    let mut text = format!("draw {}: {} {kind}, {bounds} in {frame}", draw.number, draw.primitives);
    if prim.tme() {
        let (width, height) = (1 << context.tex0.tw(), 1 << context.tex0.th());
        _ = write!(text, ", texture {width}x{height} {}", buffer(context.texture_buffer(0)));
    }
    for (on, name) in [(prim.abe(), ", blended"), (prim.fge(), ", fog"), (prim.aa1(), ", AA1")] {
        text += if on { name } else { "" };
    }
    text
}

pub fn transfer(transfer: &Transfer) -> String {
    let Transfer { trxpos, trxreg, .. } = transfer;
    let size = format!("{}x{}", trxreg.rrw(), trxreg.rrh());
    let from = format!("{},{} in {}", trxpos.ssax(), trxpos.ssay(), buffer(transfer.source()));
    let to = format!("{},{} in {}", trxpos.dsax(), trxpos.dsay(), buffer(transfer.destination()));
    match transfer.direction {
        xdir::HOST_TO_LOCAL => format!("upload of {size} to {to}"),
        xdir::LOCAL_TO_HOST => format!("readback of {size} from {from}"),
        xdir::LOCAL_TO_LOCAL => format!("copy of {size} from {from} to {to}"),
        _ => "no transfer".into(),
    }
}

pub fn vsync(privileged: &Privileged) -> String {
    let text = |(circuit, number): (Option<Circuit>, u32)| {
        let (source, rect) = circuit?.footprint();
        Some(format!("circuit {number} reads {} in {}", area(rect), buffer(source)))
    };
    let circuits: Vec<_> =
        Circuit::both(privileged).into_iter().zip(1..).filter_map(text).collect();
    let shown = if circuits.is_empty() { "the display is off".into() } else { circuits.join("; ") };
    format!("vsync: field {}, {shown}", u8::from(privileged.csr.field()))
}
