//! Carries out commands.

mod image;
mod set;

use glam::{Vec4, vec4};

use self::image::Incoming;
use crate::command::*;
use crate::error::ErrorCode::{InvalidOperation, InvalidValue};
use crate::error::{Error, Result};
use crate::geometry::assembly::Assembly;
use crate::geometry::setup::Setup;
use crate::geometry::vertex::Vertex;
use crate::output::{Output, OutputResult};
use crate::render::accum::Accum;
use crate::render::draw::Renderer;
use crate::render::heap::Heap;
use crate::render::stream::{Gif, Stream};
use crate::render::window;
use crate::state::State;

/// A GL context that draws to an [`Output`]. Its calls are those of [`Gl`].
pub struct Context<O> {
    pub(crate) server: Box<Server>,
    stream: Stream<O>,
}

impl<O: Output> Context<O> {
    pub fn new(output: O) -> Self {
        Self::resume(Box::default(), output)
    }

    /// Continues between two frames, on another output.
    pub(crate) fn resume(server: Box<Server>, output: O) -> Self {
        Self { server, stream: Stream::new(output) }
    }

    /// Takes the first error since the last call.
    pub fn get_error(&mut self) -> Option<Error> {
        self.server.error.take()
    }

    /// Takes the output's first failure since the last call; nothing was sent after it.
    pub fn check_output(&mut self) -> OutputResult {
        (&mut self.stream as &mut Gif).check()
    }

    /// The result of the last `read_pixels`, bottom row first.
    pub fn pixels_read(&self) -> &[Pixel] {
        &self.server.pixels_read
    }

    /// The output, once it has been sent every finished primitive.
    pub fn output(&mut self) -> &mut O {
        if !self.server.begun {
            self.server.settle(&mut self.stream);
        }
        (&mut self.stream as &mut Gif).flush();
        &mut self.stream.output
    }

    /// Ends the input: checks that nothing is unfinished, and shows a frame that was never swapped.
    pub(crate) fn conclude(&mut self) -> Result {
        let (begun, incoming) = (self.server.begun, self.server.incoming.take().is_some());
        if self.server.drawn {
            self.server.swap(&mut self.stream);
        }
        InvalidOperation.unless(!begun, "the input ends before glEnd")?;
        InvalidOperation.unless(!incoming, "the input ends before the image's last pixel")
    }
}

impl<O: Output> Gl for Context<O> {
    /// Inlined, so that a typed call to one of the commonest commands is a few stores.
    #[inline(always)]
    fn submit(&mut self, command: Command) {
        const VERTEX: u8 = Opcode::Vertex as u8;
        const NORMAL: u8 = Opcode::Normal as u8;
        const COLOR: u8 = Opcode::Color as u8;
        const TEX_COORD: u8 = Opcode::TexCoord as u8;
        let (server, value) = (&mut *self.server, bytemuck::cast(command.data));
        match (command.opcode, command.control) {
            (VERTEX, 0) if server.begun => server.vertex(&mut self.stream, value),
            (NORMAL, 0) => server.current.normal = value,
            (COLOR, 0) => server.current.colors[0][0] = value,
            (TEX_COORD, 0) => server.current.coordinates[0] = value,
            _ => server.submit(&mut self.stream, command),
        }
    }
}

#[derive(Default)]
pub(crate) struct Server {
    state: State,
    /// The attributes that the next vertex gets.
    current: Vertex,
    operands: [f32; 16],
    /// Between `Begin` and `End`.
    begun: bool,
    /// Present while the renderer is prepared for the state.
    setup: Option<Setup>,
    assembly: Assembly,
    renderer: Renderer,
    accum: Accum,
    incoming: Option<Incoming>,
    pixels_read: Vec<Pixel>,
    /// Whether the colour buffer may have changed since it was shown.
    drawn: bool,
    error: Option<Error>,
}

impl Server {
    #[inline(always)]
    fn vertex(&mut self, gif: &mut Gif, position: Vec4) {
        if self.assembly.push(&self.current, position) {
            self.flush_vertices(gif);
        }
    }

    #[inline(never)]
    fn flush_vertices(&mut self, gif: &mut Gif) {
        match &self.setup {
            Some(setup) => self.assembly.flush(&self.state, setup, &mut self.renderer.on(gif)),
            // `Begin` failed, so its vertices are dropped.
            None => self.assembly.begin(Primitive::Points, &self.state),
        }
    }

    #[inline(never)]
    fn submit(&mut self, gif: &mut Gif, command: Command) {
        if let Err(error) = self.execute(gif, command) {
            self.error.get_or_insert(error);
        }
    }

    fn execute(&mut self, gif: &mut Gif, command: Command) -> Result {
        match command.decode()? {
            Call::Pixels(count, a, b, c, d) => return self.take_pixels(gif, count, [a, b, c, d]),
            Call::Vertex(..) => return Err(InvalidOperation.because("glVertex needs a glBegin")),
            Call::SecondaryColor(r, g, b) => self.current.colors[0][1] = vec4(r, g, b, 0.0),
            Call::MultiTexCoord(unit, s, t, r, q) => {
                self.current.coordinates[unit as usize] = vec4(s, t, r, q);
            }
            Call::EdgeFlag(boundary) => self.current.boundary = boundary,
            Call::Operands(row, a, b, c, d) => {
                let row = self.operands.as_chunks_mut().0.get_mut(row as usize);
                *row.ok_or(InvalidValue.because("the rows of operands are 0 to 3"))? = [a, b, c, d];
            }
            call => {
                if self.incoming.take().is_some() {
                    let error = InvalidOperation.because("the image before this lacks some pixels");
                    self.error.get_or_insert(error);
                }
                InvalidValue.unless(self.is_finite(command), "an argument is infinite or NaN")?;
                return if self.begun { self.within(gif, call) } else { self.outside(gif, call) };
            }
        }
        Ok(())
    }

    fn is_finite(&self, command: Command) -> bool {
        command.spec().is_none_or(|spec| {
            let floats = spec.data.iter().zip(command.data).filter(|(f, _)| f.kind == Kind::Float);
            let floats = floats.map(|(_, word)| f32::from_bits(word));
            floats.chain(self.operands[..spec.operands].iter().copied()).all(f32::is_finite)
        })
    }

    /// A call between `Begin` and `End`.
    fn within(&mut self, gif: &mut Gif, call: Call) -> Result {
        match call {
            Call::End() => {
                self.begun = false;
                let Some(setup) = &self.setup else { return Ok(()) };
                self.assembly.end(&self.state, setup, &mut self.renderer.on(gif))
            }
            Call::Material(..) | Call::Shininess(..) => {
                self.flush_vertices(gif);
                self.set_vertex_state(call).unwrap_or(Ok(()))
            }
            _ => Err(InvalidOperation.because("the call is not allowed between glBegin and glEnd")),
        }
    }

    fn outside(&mut self, gif: &mut Gif, call: Call) -> Result {
        if let Call::Begin(primitive) = call {
            return self.begin(gif, primitive);
        }
        if let Some(result) = self.set_vertex_state(call) {
            return result;
        }
        self.settle(gif);
        match call {
            Call::End() => return Err(InvalidOperation.because("glEnd needs a glBegin")),
            Call::SwapBuffers() => self.swap(gif),
            Call::Reset() => self.reset(gif)?,
            Call::Clear(buffers) => {
                if buffers.contains(Buffers::COLOR) || buffers.contains(Buffers::DEPTH) {
                    window::clear(gif, &self.state, buffers);
                    self.drawn = true;
                }
                if buffers.contains(Buffers::ACCUM) {
                    self.renderer.heap.reserve_accum();
                    self.accum.clear(gif, &self.state);
                }
            }
            Call::Accum(op, value) => {
                self.renderer.heap.reserve_accum();
                self.accum.operate(gif, &self.state, op, value);
                self.drawn |= op == AccumOp::Return;
            }
            Call::DepthFunc(compare) => self.depth_func(gif, compare)?,
            _ => return self.image_call(gif, call).unwrap_or_else(|| self.set_raster_state(call)),
        }
        Ok(())
    }

    fn begin(&mut self, gif: &mut Gif, primitive: Primitive) -> Result {
        (self.begun, self.drawn) = (true, true);
        self.assembly.begin(primitive, &self.state);
        if self.setup.is_none() {
            self.renderer.prepare(gif, &self.state)?;
            self.setup = Some(Setup::new(&self.state, self.renderer.plan.spans));
        }
        Ok(())
    }

    /// Finishes the drawing that uses the present state.
    fn settle(&mut self, gif: &mut Gif) {
        if self.setup.take().is_some() {
            self.renderer.finish(gif);
        }
    }

    /// A frame relies on no earlier one's registers or textures, so play can start at any frame.
    fn swap(&mut self, gif: &mut Gif) {
        self.settle(gif);
        gif.vsync();
        gif.forget();
        self.renderer.heap.forget();
        self.drawn = false;
    }

    fn reset(&mut self, gif: &mut Gif) -> Result {
        gif.forget();
        self.depth_func(gif, Compare::Less)?;
        (self.state, self.current, self.accum) = Default::default();
        self.renderer.heap = Heap::default();
        Ok(())
    }

    fn depth_func(&mut self, gif: &mut Gif, compare: Compare) -> Result {
        if self.state.fragment.set_depth_func(compare)? {
            window::invert_depth(gif);
        }
        Ok(())
    }
}
