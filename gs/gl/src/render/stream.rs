//! The packets on their way to the output, and the register values that they leave in the GS.

use tessera_model::gif::Tag;
use tessera_model::memory::{Buffer, Psm, Rect};
use tessera_model::packet::Packet;
use tessera_model::reg::{self, Topology, tfx, wrap, xdir, ztst};
use wide::i32x4;

use super::window::{self, DEPTH, ORIGIN};
use crate::output::{Output, OutputError, OutputResult};

/// Packets are sent once there is this much, which is still in the second-level cache.
const SEND_BYTES: usize = 64 << 10;
const RUN_QUADWORDS: usize = 3 * 512;

pub struct Stream<O: ?Sized> {
    packet: Packet,
    /// PACKED vertices of the triangle strip that `prim` describes, still without their tag.
    run: Vec<i32x4>,
    prim: reg::Prim,
    /// Counts the times that the vertex queue was emptied.
    pub strip: u64,
    known: [Option<u64>; reg::BITBLTBUF as usize],
    failure: Option<OutputError>,
    pub output: O,
}

pub type Gif<'a> = Stream<dyn Output + 'a>;

impl<O> Stream<O> {
    pub fn new(output: O) -> Self {
        let (packet, run, prim, failure) = Default::default();
        Self { packet, run, prim, strip: 0, known: [None; _], failure, output }
    }
}

impl Gif<'_> {
    /// Stops relying on any register's value.
    pub fn forget(&mut self) {
        self.known.fill(None);
    }

    /// Writes a register, unless it has the value.
    pub fn set(&mut self, address: u8, value: impl Into<u64>) {
        let value = value.into();
        if self.known[usize::from(address)].replace(value) != Some(value) {
            self.packet().write(address, value);
        }
    }

    /// Ends the strip, and gives the packet to add to.
    pub fn packet(&mut self) -> &mut Packet {
        self.strip += 1;
        if !self.run.is_empty() {
            let (count, descriptors) = if self.prim.tme() { (3, 0x412) } else { (2, 0x41) };
            let tag = Tag::new().with_pre(true).with_prim(self.prim.into_bits()).with_nreg(count);
            let tag = tag.with_nloop(self.run.len() as u32 / count);
            self.packet.tag(tag, descriptors, bytemuck::cast_slice(&self.run));
            self.run.clear();
        }
        if self.packet.bytes().len() >= SEND_BYTES {
            self.send();
        }
        &mut self.packet
    }

    /// Sets the attributes of the vertices that follow.
    pub fn begin_strip(&mut self, prim: reg::Prim) {
        if self.prim != prim {
            self.packet();
            self.prim = prim;
        }
    }

    /// Starts a new strip if this one is long enough.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.run.len() >= RUN_QUADWORDS {
            self.packet();
        }
    }

    /// Adds a vertex: ST if the strip is textured, then RGBA and XYZF2.
    #[inline(always)]
    pub fn vertex(&mut self, quadwords: &[i32x4]) {
        self.run.extend_from_slice(quadwords);
    }

    /// Uploads pixels to the top left of a buffer.
    pub fn upload(&mut self, buffer: Buffer, size: [u32; 2], data: &[u8]) {
        self.packet().upload(buffer, [0, 0], size, data).write(reg::TEXFLUSH, 0u64);
    }

    /// The pixels of a rectangle of whole blocks, top row first.
    pub fn download(&mut self, buffer: Buffer, rect: Rect) -> Vec<[u8; 4]> {
        let from = (buffer, [rect.x0 as u32, rect.y0 as u32]);
        let size = [(rect.x1 - rect.x0) as u32, (rect.y1 - rect.y0) as u32];
        self.packet().begin_transfer(from, from, size, 0, xdir::LOCAL_TO_HOST);
        self.send();
        let mut pixels = vec![[0; 4]; (size[0] * size[1]) as usize];
        self.attempt(|output, _| output.read(pixels.as_flattened_mut()));
        pixels
    }

    /// Sends everything so far.
    pub fn flush(&mut self) {
        self.packet();
        self.send();
    }

    pub fn vsync(&mut self) {
        self.flush();
        self.attempt(|output, _| output.vsync(&window::privileged()));
    }

    /// The output's first failure since the last call. Nothing was sent after it.
    pub fn check(&mut self) -> OutputResult {
        self.failure.take().map_or(Ok(()), Err)
    }

    fn send(&mut self) {
        if !self.packet.bytes().is_empty() {
            self.attempt(|output, bytes| output.gif(bytes));
            self.packet.clear();
        }
    }

    fn attempt(&mut self, action: impl FnOnce(&mut dyn Output, &[u8]) -> OutputResult) {
        if self.failure.is_none() {
            self.failure = action(&mut self.output, self.packet.bytes()).err();
        }
    }
}

/// Values of ALPHA.
pub mod blend {
    use tessera_model::reg::Alpha;

    pub const SOURCE: u32 = 0;
    pub const DESTINATION: u32 = 1;
    pub const ZERO: u32 = 2;
    /// The values of C.
    pub const BY_ALPHA: u32 = 0;
    pub const BY_FIX: u32 = 2;

    /// (A - B) * C + D, with FIX at one.
    pub const fn formula(a: u32, b: u32, c: u32, d: u32) -> Alpha {
        Alpha::new().with_a(a).with_b(b).with_c(c).with_d(d).with_fix(128)
    }

    pub const ADD: Alpha = formula(SOURCE, ZERO, BY_FIX, DESTINATION);
    pub const SUBTRACT_SOURCE: Alpha = formula(ZERO, SOURCE, BY_FIX, DESTINATION);
    pub const SUBTRACT_DESTINATION: Alpha = formula(SOURCE, DESTINATION, BY_FIX, ZERO);
    pub const SCALE_SOURCE: Alpha = formula(SOURCE, ZERO, BY_FIX, ZERO);
    pub const SCALE_DESTINATION: Alpha = formula(DESTINATION, ZERO, BY_ALPHA, ZERO);
    pub const MIX: Alpha = formula(SOURCE, DESTINATION, BY_ALPHA, DESTINATION);
}

/// Where fragments go, and what happens to them on the way.
#[derive(Clone, Copy)]
pub struct Target {
    pub buffer: Buffer,
    /// FBMSK.
    pub mask: u32,
    pub test: reg::Test,
    pub write_z: bool,
    pub blend: Option<reg::Alpha>,
    pub fog: Option<[u8; 4]>,
}

impl Target {
    /// Every fragment replaces its pixel.
    pub const fn plain(buffer: Buffer) -> Self {
        let test = reg::Test::new().with_zte(true).with_ztst(ztst::ALWAYS);
        Self { buffer, mask: 0, test, write_z: false, blend: None, fog: None }
    }

    /// Sets the registers for drawing within `rect` of the window, whose row `top` is the buffer's
    /// first. Returns the attributes that PRIM needs.
    pub fn bind(&self, gif: &mut Gif, rect: Rect, top: i32) -> reg::Prim {
        for (address, value) in [
            (reg::PRMODECONT, 1u64),
            (reg::COLCLAMP, 1),
            (reg::DTHE, 0),
            (reg::PABE, 0),
            (reg::SCANMSK, 0),
            (reg::FBA_1, 0),
        ] {
            gif.set(address, value);
        }
        let Buffer { bp, bw, psm } = self.buffer;
        let frame = reg::Frame::new().with_fbp(bp / 32).with_fbw(bw).with_psm(psm);
        gif.set(reg::FRAME_1, frame.with_fbmsk(self.mask));
        let zbuf = reg::Zbuf::new().with_zbp(DEPTH.bp / 32).with_psm(DEPTH.psm as u8 & 15);
        gif.set(reg::ZBUF_1, zbuf.with_zmsk(!self.write_z));
        gif.set(reg::TEST_1, self.test);
        let [x, y] = [ORIGIN[0], ORIGIN[1] + top].map(|pixels| pixels as u16 * 16);
        gif.set(reg::XYOFFSET_1, reg::Xyoffset::new().with_ofx(x).with_ofy(y));
        let scissor = reg::Scissor::new().with_scax0(rect.x0 as u32).with_scax1(rect.x1 as u32 - 1);
        let (y0, y1) = ((rect.y0 - top) as u32, (rect.y1 - top) as u32);
        gif.set(reg::SCISSOR_1, scissor.with_scay0(y0).with_scay1(y1 - 1));
        if let Some(alpha) = self.blend {
            gif.set(reg::ALPHA_1, alpha);
        }
        if let Some([r, g, b, _]) = self.fog {
            gif.set(reg::FOGCOL, reg::Fogcol::new().with_fcr(r).with_fcg(g).with_fcb(b));
        }
        reg::Prim::new().with_abe(self.blend.is_some()).with_fge(self.fog.is_some())
    }
}

/// The side of the texture as which `bind_buffer` declares a buffer.
pub const BUFFER_TEXELS: u32 = 1024;

/// Makes the first rows of one of the window's buffers the texture, unfiltered and modulated.
pub fn bind_buffer(gif: &mut Gif, buffer: Buffer, rows: u32, with_alpha: bool) {
    let tex0 = reg::Tex0::new().with_tbp0(buffer.bp).with_tbw(buffer.bw).with_psm(buffer.psm);
    let tex0 = tex0.with_tw(BUFFER_TEXELS.ilog2()).with_th(BUFFER_TEXELS.ilog2());
    gif.set(reg::TEX0_1, tex0.with_tcc(with_alpha).with_tfx(tfx::MODULATE));
    gif.set(reg::TEX1_1, reg::Tex1::new());
    let clamp = reg::Clamp::new().with_wms(wrap::REGION_CLAMP).with_wmt(wrap::REGION_CLAMP);
    gif.set(reg::CLAMP_1, clamp.with_maxu(window::WIDTH - 1).with_maxv(rows - 1));
    if buffer.psm == Psm::Ct16 {
        gif.set(reg::TEXA, reg::Texa::new().with_ta1(128));
    }
    gif.packet().write(reg::TEXFLUSH, 0u64);
}

/// Rectangles of whole pixels.
#[derive(Clone, Copy)]
pub struct Sprites {
    pub target: Target,
    pub color: [u8; 4],
    pub z: u32,
    pub fog: u8,
    /// The buffer that is copied, and what is added to a pixel's position to give its texel's.
    pub source: Option<(Buffer, [i32; 2])>,
}

impl Sprites {
    pub const fn solid(target: Target, color: [u8; 4]) -> Self {
        Self { target, color, z: 0, fog: 0, source: None }
    }

    pub const fn copy(target: Target, source: Buffer, shift: [i32; 2]) -> Self {
        Self { source: Some((source, shift)), ..Self::solid(target, [128; 4]) }
    }

    pub fn draw(&self, gif: &mut Gif, rect: Rect) {
        self.draw_parts(gif, rect, [rect]);
    }

    pub fn draw_parts(&self, gif: &mut Gif, bounds: Rect, parts: impl IntoIterator<Item = Rect>) {
        if bounds.is_empty() {
            return;
        }
        let prim = self.target.bind(gif, bounds, 0).with_prim(Topology::Sprite).with_fst(true);
        if let Some((buffer, shift)) = self.source {
            bind_buffer(gif, buffer, (bounds.y1 + shift[1]) as u32, true);
        }
        let [r, g, b, a] = self.color;
        let color = reg::Rgbaq::new().with_r(r).with_g(g).with_b(b).with_a(a);
        let packet = gif.packet();
        packet.write(reg::PRIM, prim.with_tme(self.source.is_some()));
        packet.write(reg::RGBAQ, color.with_q(1f32.to_bits()));
        for (x, y) in parts.into_iter().flat_map(|part| [(part.x0, part.y0), (part.x1, part.y1)]) {
            if let Some((_, shift)) = self.source {
                let [u, v] = [x + shift[0], y + shift[1]].map(|texel| texel as u32 * 16 + 8);
                packet.write(reg::UV, reg::Uv::new().with_u(u).with_v(v));
            }
            let [x, y] = [x + ORIGIN[0], y + ORIGIN[1]].map(|pixels| pixels as u16 * 16);
            let position = reg::Xyzf::new().with_x(x).with_y(y);
            packet.write(reg::XYZF2, position.with_z(self.z).with_f(self.fog));
        }
    }
}
