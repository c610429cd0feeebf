//! Watches a stream on its way to a GS, and divides it into draws.
//!
//! A **draw** is a run of primitives with no change of drawing state, palette load, TEXFLUSH,
//! transfer or Vsync between them. Draws are numbered from 0 through the whole dump. The definition
//! depends on the stream alone, so every command and sample rate counts alike, and each draw ends
//! with a texture epoch, so looking at memory between two changes nothing.

pub mod describe;

use tessera_dump::Target;
use tessera_model::clut::Load;
use tessera_model::context::Registers;
use tessera_model::gif::{Path, Sink};
use tessera_model::memory::Rect;
use tessera_model::reg::{self, Topology, Xyz, xdir};
use tessera_model::snapshot::{PATHS, Snapshot, Transfer};

#[derive(Clone, Debug)]
pub struct Draw {
    pub number: u64,
    /// The registers at its first primitive.
    pub registers: Registers,
    pub primitives: u64,
    /// Holds every pixel that it can reach.
    pub bounds: Rect,
}

/// Something that the GS has just finished taking.
pub enum Event<'a> {
    Write {
        address: u8,
        value: u64,
    },
    /// Follows the write to TRXDIR.
    Transfer(&'a Transfer),
    Image {
        bytes: usize,
    },
    Readback(&'a [u8]),
    Draw(&'a Draw),
}

pub trait Watcher<T> {
    /// `draw` is the number of the draw that `event` belongs to or prepares.
    fn see(&mut self, event: Event, draw: u64, target: &mut T);
}

impl<T> Watcher<T> for () {
    fn see(&mut self, _: Event, _: u64, _: &mut T) {}
}

/// A [`Target`] that passes everything to `T` as single register writes, and tells `W`.
pub struct Inspector<'a, T, W> {
    paths: [Path; PATHS],
    stream: Stream<'a, T, W>,
}

struct Stream<'a, T, W> {
    target: &'a mut T,
    watcher: W,
    q_latch: u32,
    registers: Registers,
    clut_bases: [u32; 2],
    queue: Vec<Xyz>,
    open: Option<Draw>,
    draws: u64,
    /// The draw after which all input is dropped.
    last_draw: u64,
    last_drawn: Option<Draw>,
}

impl<'a, T: Target, W: Watcher<T>> Inspector<'a, T, W> {
    /// Passes everything up to the end of draw `last_draw`, if given.
    pub fn new(target: &'a mut T, watcher: W, last_draw: Option<u64>) -> Self {
        let Snapshot { paths, q_latch, registers, .. } = target.snapshot();
        let stream = Stream {
            target,
            watcher,
            q_latch,
            registers,
            clut_bases: [0; 2],
            queue: Vec::new(),
            open: None,
            draws: 0,
            last_draw: last_draw.unwrap_or(u64::MAX),
            last_drawn: None,
        };
        Self { paths, stream }
    }

    pub fn parts(&mut self) -> (&mut T, &mut W) {
        (self.stream.target, &mut self.stream.watcher)
    }

    /// Ends the open draw. Call it at each Vsync and after the last packet.
    pub fn end_frame(&mut self) -> (&mut T, &mut W) {
        self.stream.end_draw();
        self.parts()
    }

    /// Draws that have ended.
    pub fn draws(&self) -> u64 {
        self.stream.draws
    }

    /// The draw at which input stopped, once it has.
    pub fn stopped_at(&self) -> Option<&Draw> {
        self.stream.last_drawn.as_ref()
    }
}

impl<T: Target, W: Watcher<T>> Stream<'_, T, W> {
    fn tell(&mut self, event: Event) {
        self.watcher.see(event, self.draws, self.target);
    }

    /// Ends the open draw, and returns whether input goes on.
    fn end_draw(&mut self) -> bool {
        if let Some(draw) = self.open.take() {
            self.tell(Event::Draw(&draw));
            self.last_drawn = (self.draws == self.last_draw).then_some(draw);
            self.draws += 1;
        }
        self.last_drawn.is_none()
    }

    fn queue_vertex(&mut self, position: Xyz, draws: bool) {
        let topology = self.registers.prim.prim();
        self.queue.push(position);
        if self.queue.len() < topology.vertices() {
            return;
        }
        if draws && topology != Topology::Reserved {
            let draw = self.open.get_or_insert(Draw {
                number: self.draws,
                registers: self.registers,
                primitives: 0,
                bounds: Rect::EMPTY,
            });
            let context = draw.registers.context();
            // AA1 reaches a pixel beyond the vertices.
            let reach = if draw.registers.prim.aa1() { 2 } else { 0 };
            let around = |vertex: &Xyz| {
                let x = i32::from(vertex.x()) - i32::from(context.xyoffset.ofx());
                let y = i32::from(vertex.y()) - i32::from(context.xyoffset.ofy());
                let [x1, y1] = [x, y].map(|n| ((n + 15) >> 4) + 1 + reach);
                Rect::new((x >> 4) - reach, (y >> 4) - reach, x1, y1)
            };
            let bounds = self.queue.iter().map(around).fold(Rect::EMPTY, Rect::union);
            draw.bounds = draw.bounds.union(bounds.intersect(context.scissor_rect()));
            draw.primitives += 1;
        }
        match topology {
            Topology::LineStrip | Topology::TriangleStrip => _ = self.queue.remove(0),
            Topology::TriangleFan => _ = self.queue.remove(1),
            _ => self.queue.clear(),
        }
    }
}

impl<T: Target, W: Watcher<T>> Sink for Stream<'_, T, W> {
    fn write(&mut self, address: u8, value: u64) {
        let mut ends_draw = self.registers.changes_drawing(address, value)
            || matches!(address, reg::TEXFLUSH | reg::TRXDIR | reg::HWREG);
        self.registers.write(address, value);
        if matches!(address, reg::TEX0_1 | reg::TEX0_2 | reg::TEX2_1 | reg::TEX2_2) {
            let tex0 = self.registers.contexts[usize::from(address & 1)].tex0;
            ends_draw |= Load::new(tex0, self.registers.texclut, &mut self.clut_bases).is_some();
        }
        if self.last_drawn.is_some() || ends_draw && !self.end_draw() {
            return;
        }
        match address {
            reg::PRIM => self.queue.clear(),
            reg::XYZF2 | reg::XYZ2 => self.queue_vertex(value.into(), true),
            reg::XYZF3 | reg::XYZ3 => self.queue_vertex(value.into(), false),
            _ => {}
        }
        self.target.write_register(address, value);
        self.tell(Event::Write { address, value });
        let direction = value & 3;
        if address == reg::TRXDIR && direction != xdir::OFF {
            let Registers { bitbltbuf, trxpos, trxreg, .. } = self.registers;
            let transfer = Transfer { direction, bitbltbuf, trxpos, trxreg, ..Transfer::default() };
            self.tell(Event::Transfer(&transfer));
        }
    }

    fn image(&mut self, data: &[u8]) {
        if self.end_draw() {
            self.target.write_image(data);
            self.tell(Event::Image { bytes: data.len() });
        }
    }

    fn q_latch(&mut self) -> &mut u32 {
        &mut self.q_latch
    }
}

impl<T: Target, W: Watcher<T>> Target for Inspector<'_, T, W> {
    type Error = T::Error;

    fn load(&mut self, snapshot: &Snapshot, memory: Option<&[u32]>) -> Result<(), T::Error> {
        let stream = &mut self.stream;
        if !stream.end_draw() {
            return Ok(());
        }
        (self.paths, stream.q_latch) = (snapshot.paths, snapshot.q_latch);
        (stream.registers, stream.clut_bases) = (snapshot.registers, [0; 2]);
        stream.queue.clear();
        stream.target.load(snapshot, memory)
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot {
            paths: self.paths,
            q_latch: self.stream.q_latch,
            ..self.stream.target.snapshot()
        }
    }

    fn transfer(&mut self, path: usize, data: &[u8]) {
        self.paths[path].feed(data.as_chunks().0, &mut self.stream);
    }

    fn abandon_tag(&mut self, path: usize) {
        self.paths[path] = Path::default();
    }

    fn write_register(&mut self, address: u8, value: u64) {
        self.stream.write(address, value);
    }

    fn write_image(&mut self, data: &[u8]) {
        self.stream.image(data);
    }

    fn read_fifo(&mut self, data: &mut [u8]) -> Result<(), T::Error> {
        if self.stream.end_draw() {
            self.stream.target.read_fifo(data)?;
            self.stream.tell(Event::Readback(data));
        } else {
            data.fill(0);
        }
        Ok(())
    }
}
