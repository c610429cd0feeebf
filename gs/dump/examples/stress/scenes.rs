//! One frame of each scene, at `size` times the usual work.

use std::io::Result;

use tessera_model::gif::{Tag, flg};
use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::{self, *};

use crate::canvas::*;

type Scene = fn(&mut Canvas, u32) -> Result<()>;

pub const ALL: &[(&str, Scene)] = &[
    ("tiny-transfers", tiny_transfers),
    ("tiny-uploads", tiny_uploads),
    ("uploads", uploads),
    ("packed", |canvas, size| meshes(canvas, 150 * size, packed)),
    ("reglist", |canvas, size| meshes(canvas, 50 * size, reglist)),
    ("a-d", |canvas, size| meshes(canvas, 50 * size, a_d)),
    ("points", |canvas, size| strokes(canvas, 50 * size, prim(Topology::Point))),
    ("lines", |canvas, size| strokes(canvas, 20 * size, prim(Topology::Line))),
    ("lines-aa1", |canvas, size| strokes(canvas, 20 * size, prim(Topology::Line).with_aa1(true))),
    ("state-changes", state_changes),
    ("passes", passes),
    ("palettes", |canvas, size| palettes(canvas, size, false)),
    ("palette-uploads", |canvas, size| palettes(canvas, size, true)),
    ("drawn-palettes", drawn_palettes),
    ("texture-shuffle", texture_shuffle),
    ("channel-shuffle", channel_shuffle),
    ("z-is-frame", |canvas, size| aliasing(canvas, size, Buffer { bp: 0, ..DEPTH })),
    ("z-overlaps-frame", |canvas, size| aliasing(canvas, size, Buffer { bp: 32 * 15, ..DEPTH })),
    ("copies", |canvas, size| copies(canvas, 200 * size, 64, FREE)),
    ("overlapping-copies", |canvas, size| copies(canvas, 20 * size, 256, SCREEN.bp)),
    ("readbacks", readbacks),
];

/// Sprites whose every quadword is a Transfer packet.
fn tiny_transfers(canvas: &mut Canvas, size: u32) -> Result<()> {
    for _ in 0..4000 * size {
        canvas.scatter(8);
    }
    for quadword in std::mem::take(&mut canvas.packet).bytes().chunks(16) {
        canvas.writer.transfer(quadword)?;
    }
    Ok(())
}

/// 8x8 texels uploaded over the last ones, and a sprite that shows them.
fn tiny_uploads(canvas: &mut Canvas, size: u32) -> Result<()> {
    for n in 0..2000 * size {
        let buffer = Buffer::new(FREE + n % 16, 1, Psm::Ct32);
        canvas.upload(buffer, [0, 0], 8);
        canvas.write(reg::TEX0_1, tex0(buffer, 3)).scatter(8);
        canvas.send()?;
    }
    Ok(())
}

/// 5 MiB of textures streamed through eight slots.
fn uploads(canvas: &mut Canvas, size: u32) -> Result<()> {
    for n in 0..80 * size {
        let (psm, log_size) = if n % 2 == 0 { (Psm::Ct32, 7) } else { (Psm::T8, 8) };
        let buffer = Buffer::new(FREE + n % 8 * 256, 1 << (log_size - 6), psm);
        canvas.upload(buffer, [0, 0], 1 << log_size);
        canvas.write(reg::TEX0_1, tex0(buffer, log_size).with_cbp(PALETTES).with_cld(1));
        canvas.scatter(96);
        canvas.send()?;
    }
    Ok(())
}

/// ST, RGBAQ and XYZ2 of each vertex of a strip.
type Strip = [[u64; 3]];
const STRIP_REGISTERS: [u8; 3] = [reg::ST, reg::RGBAQ, reg::XYZ2];

fn strip_tag(canvas: &mut Canvas, format: u32, strip: &Strip, data: &[u64]) {
    let tag = Tag::new().with_flg(format).with_nreg(3).with_nloop(strip.len() as u32);
    canvas.packet.tag(tag, 0x512, bytemuck::cast_slice(data));
}

fn packed(canvas: &mut Canvas, strip: &Strip) {
    let spread = |value: u64, bits: u64| {
        let mask = (1 << bits) - 1;
        value & mask | (value >> bits & mask) << 32
    };
    let quadwords = |&[st, rgbaq, xyz]: &[u64; 3]| {
        [st, rgbaq >> 32, spread(rgbaq, 8), spread(rgbaq >> 16, 8), spread(xyz, 16), xyz >> 32]
    };
    strip_tag(canvas, flg::PACKED, strip, &strip.iter().flat_map(quadwords).collect::<Vec<_>>());
}

fn reglist(canvas: &mut Canvas, strip: &Strip) {
    strip_tag(canvas, flg::REGLIST, strip, strip.as_flattened());
}

fn a_d(canvas: &mut Canvas, strip: &Strip) {
    for (&value, address) in strip.as_flattened().iter().zip(STRIP_REGISTERS.repeat(strip.len())) {
        canvas.write(address, value);
    }
}

/// Copies of a mesh of 1,000 shaded, textured, depth-tested triangles of about four pixels.
fn meshes(canvas: &mut Canvas, count: u32, send_strip: fn(&mut Canvas, &Strip)) -> Result<()> {
    let mut vertex = |x: u32, y: u32| {
        let q = 1.0 / (1.0 + y as f32 / 40.0);
        let [s, t] = [x, y].map(|n| u64::from((n as f32 / 64.0 * q).to_bits()));
        let rgba = 0x8040_4040 + canvas.rng.u32(..) % 0x40 * 0x01_0101;
        let position = xyz(16384 + x * 45 + y * 3, 16384 + y * 45 + x * 2, 1000 + 37 * (x + y));
        [s | t << 32, u64::from(rgba) | u64::from(q.to_bits()) << 32, position]
    };
    let strips: Vec<Vec<_>> =
        (0..20).map(|y| (0..52).map(|n| vertex(n / 2, y + n % 2)).collect()).collect();
    canvas.write(reg::ZBUF_1, zbuf(DEPTH)).write(reg::TEST_1, depth_test(ztst::GEQUAL));
    let strip_prim = prim(Topology::TriangleStrip).with_iip(true).with_tme(true).with_fst(false);
    for _ in 0..count {
        let [x, y] = canvas.place(80).map(|n| 16384 - 16 * n as u16);
        canvas.write(reg::XYOFFSET_1, Xyoffset::new().with_ofx(x).with_ofy(y));
        for strip in &strips {
            send_strip(canvas.write(reg::PRIM, strip_prim), strip);
        }
        canvas.send()?;
    }
    Ok(())
}

/// Batches of 1,000 points, or of 1,000 lines up to 48 pixels long.
fn strokes(canvas: &mut Canvas, batches: u32, prim: Prim) -> Result<()> {
    for batch in 0..batches {
        canvas.rng.seed((batch % 16).into());
        canvas.write(reg::PRIM, prim.with_iip(true).with_abe(true));
        for _ in 0..1000 {
            let [x, y] = canvas.place(48).map(|n| n * 16);
            for _ in 0..prim.prim().vertices() {
                let (dx, dy) = (canvas.rng.u32(..768), canvas.rng.u32(..768));
                canvas.write(reg::RGBAQ, rgbaq(0x6000_00FF | (dx / 3) << 8 | (dy / 3) << 16));
                canvas.write(reg::XYZ2, xyz(x + dx, y + dy, 0));
            }
        }
        canvas.send()?;
    }
    Ok(())
}

/// Sprites that each have a blend, alpha test and wrap mode of their own.
fn state_changes(canvas: &mut Canvas, size: u32) -> Result<()> {
    for n in 0..5000 * size {
        let blend = Alpha::new().with_b(1 + n % 2).with_c(2).with_d(1).with_fix((n % 127) as u8);
        let test = depth_test(ztst::ALWAYS).with_ate(true).with_atst(atst::GEQUAL);
        canvas.write(reg::ALPHA_1, blend).write(reg::TEST_1, test.with_aref((n % 89) as u8));
        canvas.write(reg::CLAMP_1, Clamp::new().with_wms(n % 2).with_wmt(n / 2 % 2)).scatter(16);
        canvas.send()?;
    }
    Ok(())
}

/// Rounds of drawing a small buffer from the screen, and the screen from that buffer.
fn passes(canvas: &mut Canvas, size: u32) -> Result<()> {
    canvas.scatter(256);
    for n in 0..100 * size {
        let small = Buffer::new(FREE + n % 4 * 64, 1, Psm::Ct32);
        let from = canvas.place(64);
        canvas.write(reg::FRAME_1, frame(small)).write(reg::TEX0_1, tex0(SCREEN, 10));
        canvas.write(reg::PRIM, prim(Topology::Sprite).with_tme(true));
        canvas.sprite(from, [0, 0], [64; 2]);
        canvas.write(reg::FRAME_1, frame(SCREEN)).write(reg::TEX0_1, tex0(small, 6)).scatter(64);
        canvas.send()?;
    }
    Ok(())
}

/// Sprites that each load a palette, which may have been uploaded just before.
fn palettes(canvas: &mut Canvas, size: u32, upload: bool) -> Result<()> {
    for n in 0..1000 * size {
        let palette = if upload { FREE } else { PALETTES + n % 64 * 4 };
        if upload {
            canvas.upload(Buffer::new(palette, 1, Psm::Ct32), [0, 0], 16);
        }
        canvas.write(reg::TEX0_1, tex0(INDICES, 8).with_cbp(palette).with_cld(1)).scatter(24);
        canvas.send()?;
    }
    Ok(())
}

/// Sprites whose palette was drawn just before.
fn drawn_palettes(canvas: &mut Canvas, size: u32) -> Result<()> {
    for n in 0..100 * size {
        canvas.write(reg::FRAME_1, frame(Buffer::new(FREE, 1, Psm::Ct32)));
        canvas.write(reg::TEX0_1, tex0(TEXTURE, 8));
        canvas.write(reg::PRIM, prim(Topology::Sprite).with_tme(true));
        canvas.sprite([n % 239, n % 233], [0, 0], [16; 2]);
        canvas.write(reg::FRAME_1, frame(SCREEN));
        canvas.write(reg::TEX0_1, tex0(INDICES, 8).with_cbp(FREE).with_cld(1)).scatter(48);
        canvas.send()?;
    }
    Ok(())
}

/// Sets up for sprites that copy texels of `texture` unfiltered.
fn begin_shuffle(canvas: &mut Canvas, target: Frame, texture: Tex0) {
    canvas.write(reg::FRAME_1, target).write(reg::TEXFLUSH, 0u64).write(reg::TEX1_1, 0u64);
    canvas.write(reg::TEX0_1, texture.with_tfx(tfx::DECAL));
    canvas.write(reg::PRIM, prim(Topology::Sprite).with_tme(true));
}

/// The screen seen as CT16, with the low half of every pixel copied to its high half.
fn texture_shuffle(canvas: &mut Canvas, size: u32) -> Result<()> {
    let halves = Buffer { psm: Psm::Ct16, ..SCREEN };
    canvas.scatter(256);
    canvas.write(reg::SCISSOR_1, Scissor::new().with_scax1(WIDTH - 1).with_scay1(2 * HEIGHT - 1));
    for _ in 0..2 * size {
        begin_shuffle(canvas, frame(halves).with_fbmsk(0x3FFF), tex0(halves, 10));
        for x in (0..WIDTH).step_by(16) {
            canvas.sprite([x, 0], [x + 8, 0], [8, 2 * HEIGHT]);
        }
    }
    Ok(())
}

/// The screen read as T8 a page at a time through 8x2 sprites, into one of its own channels.
fn channel_shuffle(canvas: &mut Canvas, size: u32) -> Result<()> {
    canvas.scatter(256);
    for page in (0..140 * size).map(|n| n % 140) {
        let target = frame(Buffer::new(page * 32, 1, Psm::Ct32)).with_fbmsk(0xFFFF_00FF);
        let bytes = tex0(Buffer::new(page * 32, 2, Psm::T8), 7).with_cbp(PALETTES).with_cld(4);
        begin_shuffle(canvas, target, bytes);
        for (x, y) in (0..16).flat_map(|y| (0..8).map(move |x| (x * 8, y * 2))) {
            canvas.sprite([x * 2, y * 2], [x, y], [8, 2]);
        }
        canvas.send()?;
    }
    Ok(())
}

/// Depth-tested sprites whose Z buffer lies in their frame buffer.
fn aliasing(canvas: &mut Canvas, size: u32, depth: Buffer) -> Result<()> {
    canvas.write(reg::ZBUF_1, zbuf(depth));
    for n in 0..200 * size {
        canvas.write(reg::TEST_1, depth_test(if n % 2 == 0 { ztst::ALWAYS } else { ztst::GEQUAL }));
        canvas.scatter(64);
    }
    Ok(())
}

/// Squares of the screen copied a few pixels aside, in the buffer at block `to`.
fn copies(canvas: &mut Canvas, count: u32, size: u32, to: u32) -> Result<()> {
    canvas.scatter(256);
    for n in 0..count {
        let [x, y] = canvas.place(size + 8);
        let destination = (Buffer { bp: to, ..SCREEN }, [x + n % 8, y + n % 3]);
        let (source, direction) = ((SCREEN, [x + 4, y + 1]), xdir::LOCAL_TO_LOCAL);
        canvas.packet.begin_transfer(source, destination, [size; 2], n % 4, direction);
    }
    Ok(())
}

/// Small reads that each wait for the drawing before them.
fn readbacks(canvas: &mut Canvas, size: u32) -> Result<()> {
    for _ in 0..5 * size {
        let source = (SCREEN, canvas.scatter(256));
        canvas.packet.begin_transfer(source, source, [16; 2], 0, xdir::LOCAL_TO_HOST);
        canvas.send()?;
        canvas.writer.read_fifo(64)?;
    }
    Ok(())
}
