//! Mesa's OpenGL, through OSMesa, behind the same calls as `tessera_gl`.

use std::ffi::{CString, c_char, c_void};
use std::sync::LazyLock;

use libloading::Library;
use tessera_gl::*;

type Handle = *mut c_void;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Functions {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Functions {
            fn load() -> Self {
                // SAFETY: OSMesa's initialisers are sound, and the library is never unloaded.
                let library = unsafe { Library::new("libOSMesa.so.8") };
                let library = Box::leak(Box::new(library.expect("libosmesa6 must be installed")));
                let find = |name: &str| {
                    type Lookup = unsafe extern "C" fn(*const c_char) -> Handle;
                    let name = CString::new(name).unwrap();
                    // SAFETY: this is the function's signature, and the name ends in a NUL.
                    let address = unsafe { library.get::<Lookup>("OSMesaGetProcAddress").unwrap()(name.as_ptr()) };
                    assert!(!address.is_null(), "OSMesa lacks {name:?}");
                    address
                };
                Self {$(
                    // SAFETY: the table has the signatures of gl.h and osmesa.h.
                    $name: unsafe {
                        std::mem::transmute::<Handle, unsafe extern "C" fn($($parameter),*) $(-> $result)?>(
                            find(stringify!($name)),
                        )
                    },
                )*}
            }
        }
    };
}

functions! {
    OSMesaCreateContextExt(u32, i32, i32, i32, Handle) -> Handle;
    OSMesaMakeCurrent(Handle, *mut Pixel, u32, u32, u32) -> u8; OSMesaDestroyContext(Handle);
    glGetError() -> u32; glFinish(); glPushAttrib(u32); glPopAttrib(); glEnable(u32); glDisable(u32);
    glClear(u32); glClearColor(f32, f32, f32, f32); glClearDepth(f64);
    glClearAccum(f32, f32, f32, f32); glAccum(u32, f32);
    glBegin(u32); glEnd(); glVertex4f(f32, f32, f32, f32); glNormal3f(f32, f32, f32);
    glColor4f(f32, f32, f32, f32); glSecondaryColor3f(f32, f32, f32); glEdgeFlag(u8);
    glTexCoord4f(f32, f32, f32, f32); glMultiTexCoord4f(u32, f32, f32, f32, f32);
    glMatrixMode(u32); glLoadIdentity(); glPushMatrix(); glPopMatrix(); glTranslatef(f32, f32, f32);
    glScalef(f32, f32, f32); glRotatef(f32, f32, f32, f32); glLoadMatrixf(*const f32);
    glMultMatrixf(*const f32); glFrustum(f64, f64, f64, f64, f64, f64);
    glOrtho(f64, f64, f64, f64, f64, f64);
    glShadeModel(u32); glLightfv(u32, u32, *const f32); glMaterialfv(u32, u32, *const f32);
    glLightModelfv(u32, *const f32); glLightModeli(u32, u32); glColorMaterial(u32, u32);
    glViewport(i32, i32, u32, u32); glDepthRange(f64, f64); glCullFace(u32); glFrontFace(u32);
    glPolygonMode(u32, u32); glPointSize(f32); glLineWidth(f32);
    glActiveTexture(u32); glBindTexture(u32, u32); glDeleteTextures(i32, *const u32);
    glTexImage2D(u32, u32, u32, u32, u32, i32, u32, u32, *const Pixel); glGenerateMipmap(u32);
    glTexParameteri(u32, u32, u32); glTexEnvi(u32, u32, u32); glTexEnvfv(u32, u32, *const f32);
    glDepthFunc(u32); glDepthMask(u8); glColorMask(u8, u8, u8, u8); glAlphaFunc(u32, f32);
    glBlendFunc(u32, u32); glBlendEquation(u32); glBlendColor(f32, f32, f32, f32);
    glScissor(i32, i32, u32, u32); glFogfv(u32, *const f32);
    glStencilFunc(u32, i32, u32); glStencilOp(u32, u32, u32);
    glRasterPos4f(f32, f32, f32, f32); glWindowPos3f(f32, f32, f32); glPixelZoom(f32, f32);
    glPixelTransferf(u32, f32); glDrawPixels(u32, u32, u32, u32, *const Pixel);
    glReadPixels(i32, i32, u32, u32, u32, u32, *mut Pixel); glCopyPixels(i32, i32, u32, u32, u32);
}

const RGBA: u32 = 0x1908;
const UNSIGNED_BYTE: u32 = 0x1401;
const TEXTURE_2D: u32 = 0xDE1;
const TEXTURE_ENV: u32 = 0x2300;
const STENCIL_TEST: u32 = 0xB90;
const STENCIL_BUFFER_BIT: u32 = 0x400;
const KEEP: u32 = 0x1E00;
const INVERT: u32 = 0x150A;

/// An OpenGL context, current on the thread that made it. One thread has one at a time.
pub struct Mesa {
    gl: &'static Functions,
    context: Handle,
    window: Vec<Pixel>,
    operands: [f32; 16],
    /// The call that began an image, and the pixels so far.
    image: Option<(Call, Vec<Pixel>)>,
    /// The commands of a concave polygon, which OpenGL lacks.
    concave: Option<Vec<Call>>,
    pub pixels_read: Vec<Pixel>,
}

impl Default for Mesa {
    fn default() -> Self {
        static FUNCTIONS: LazyLock<Functions> = LazyLock::new(Functions::load);
        let gl = &*FUNCTIONS;
        let mut window = vec![[0; 4]; (WIDTH * HEIGHT) as usize];
        // SAFETY: `window` has the size given, and outlives the context.
        let context = unsafe {
            let context = (gl.OSMesaCreateContextExt)(RGBA, 24, 8, 16, std::ptr::null_mut());
            assert!(!context.is_null(), "OSMesa made no context");
            let current =
                (gl.OSMesaMakeCurrent)(context, window.as_mut_ptr(), UNSIGNED_BYTE, WIDTH, HEIGHT);
            assert_ne!(current, 0);
            (gl.glPushAttrib)(u32::MAX);
            context
        };
        let (operands, image, concave, pixels_read) = Default::default();
        Self { gl, context, window, operands, image, concave, pixels_read }
    }
}

impl Drop for Mesa {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and is not used again.
        unsafe { (self.gl.OSMesaDestroyContext)(self.context) }
    }
}

impl Gl for Mesa {
    #[inline(always)]
    fn submit(&mut self, command: Command) {
        let call = command.decode().unwrap();
        match (&mut self.concave, call) {
            // SAFETY: the context is current, and these take only numbers.
            (None, Call::Vertex(x, y, z, w)) => unsafe { (self.gl.glVertex4f)(x, y, z, w) },
            // SAFETY: as above.
            (None, Call::Normal(x, y, z)) => unsafe { (self.gl.glNormal3f)(x, y, z) },
            // SAFETY: as above.
            (None, Call::TexCoord(s, t, r, q)) => unsafe { (self.gl.glTexCoord4f)(s, t, r, q) },
            (None, Call::Begin(Primitive::ConcavePolygon)) => self.concave = Some(Vec::new()),
            (Some(_), Call::End()) => self.draw_concave(),
            (Some(calls), _) => calls.push(call),
            (None, _) => self.call(call),
        }
    }
}

impl Mesa {
    /// Waits for the drawing, and gives the window, bottom row first.
    pub fn finish(&mut self) -> &[Pixel] {
        // SAFETY: the context is current.
        unsafe {
            (self.gl.glFinish)();
            assert_eq!((self.gl.glGetError)(), 0, "Mesa reports an error");
        }
        &self.window
    }

    /// The even-odd rule by the stencil buffer: a fan inverts it, then draws where it is set.
    fn draw_concave(&mut self) {
        let (gl, calls) = (self.gl, self.concave.take().unwrap());
        for (test, fail, pass) in [(Compare::Never, INVERT, KEEP), (Compare::NotEqual, KEEP, 0)] {
            // SAFETY: the context is current, and these take only numbers.
            unsafe {
                (gl.glEnable)(STENCIL_TEST);
                if test == Compare::Never {
                    (gl.glClear)(STENCIL_BUFFER_BIT);
                }
                (gl.glStencilFunc)(test.gl_enum(), 0, 1);
                (gl.glStencilOp)(fail, pass, pass);
                self.begin(Primitive::Polygon);
                calls.iter().for_each(|&call| self.call(call));
                self.end();
                (gl.glDisable)(STENCIL_TEST);
            }
        }
    }

    fn take_pixels(&mut self, group: &[Pixel]) {
        let (call, pixels) = self.image.as_mut().unwrap();
        pixels.extend(group);
        // SAFETY: the context is current, and the guards see that the image is whole.
        unsafe {
            match *call {
                Call::TexImage(level, format, w, h) if pixels.len() == (w * h) as usize => {
                    let (format, data) = (format.gl_enum(), pixels.as_ptr());
                    (self.gl.glTexImage2D)(
                        TEXTURE_2D,
                        level,
                        format,
                        w,
                        h,
                        0,
                        RGBA,
                        UNSIGNED_BYTE,
                        data,
                    );
                }
                Call::DrawPixels(w, h) if pixels.len() == (w * h) as usize => {
                    (self.gl.glDrawPixels)(w, h, RGBA, UNSIGNED_BYTE, pixels.as_ptr());
                }
                _ => {}
            }
        }
    }

    /// What `gluLookAt` does.
    fn look(&mut self) {
        let [ex, ey, ez, cx, cy, cz, ux, uy, uz, ..] = self.operands;
        let unit = |v: [f32; 3]| v.map(|x| x / v.iter().map(|x| x * x).sum::<f32>().sqrt());
        let cross = |a: [f32; 3], b: [f32; 3]| {
            [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
        };
        let forward = unit([cx - ex, cy - ey, cz - ez]);
        let side = unit(cross(forward, [ux, uy, uz]));
        let up = cross(side, forward);
        let [x, y, z] = [0, 1, 2].map(|i| [side[i], up[i], -forward[i], 0.0]);
        self.mult_matrix(bytemuck::cast([x, y, z, [0.0, 0.0, 0.0, 1.0]]));
        self.translate(-ex, -ey, -ez);
    }

    #[rustfmt::skip]
    fn call(&mut self, call: Call) {
        let gl = self.gl;
        let [left, right, bottom, top, near, far, ..] = self.operands.map(f64::from);
        // SAFETY: the context is current, and each pointer is to as many values as its call uses.
        unsafe { match call {
            Call::SwapBuffers() => (gl.glFinish)(),
            Call::Reset() => {
                for mode in MatrixMode::ALL {
                    self.matrix_mode(*mode);
                    self.load_identity();
                }
                (gl.glPopAttrib)();
                (gl.glPushAttrib)(u32::MAX);
            }
            Call::Clear(buffers) => {
                let bits = [(Buffers::COLOR, 0x4000), (Buffers::DEPTH, 0x100), (Buffers::ACCUM, 0x200)];
                (gl.glClear)(bits.iter().filter(|(one, _)| buffers.contains(*one)).map(|(_, bit)| bit).sum());
            }
            Call::ClearColor(r, g, b, a) => (gl.glClearColor)(r, g, b, a),
            Call::ClearDepth(depth) => (gl.glClearDepth)(depth.into()),
            Call::ClearAccum(r, g, b, a) => (gl.glClearAccum)(r, g, b, a),
            Call::Accum(op, value) => (gl.glAccum)(op.gl_enum(), value),
            Call::Enable(capability) => (gl.glEnable)(capability.gl_enum()),
            Call::Disable(capability) => (gl.glDisable)(capability.gl_enum()),
            Call::Begin(primitive) => (gl.glBegin)(primitive.gl_enum()),
            Call::End() => (gl.glEnd)(),
            Call::Vertex(x, y, z, w) => (gl.glVertex4f)(x, y, z, w),
            Call::Normal(x, y, z) => (gl.glNormal3f)(x, y, z),
            Call::Color(r, g, b, a) => (gl.glColor4f)(r, g, b, a),
            Call::SecondaryColor(r, g, b) => (gl.glSecondaryColor3f)(r, g, b),
            Call::TexCoord(s, t, r, q) => (gl.glTexCoord4f)(s, t, r, q),
            Call::MultiTexCoord(unit, s, t, r, q) => (gl.glMultiTexCoord4f)(unit.gl_enum(), s, t, r, q),
            Call::EdgeFlag(boundary) => (gl.glEdgeFlag)(boundary.into()),
            Call::MatrixMode(mode) => (gl.glMatrixMode)(mode.gl_enum()),
            Call::LoadIdentity() => (gl.glLoadIdentity)(),
            Call::PushMatrix() => (gl.glPushMatrix)(),
            Call::PopMatrix() => (gl.glPopMatrix)(),
            Call::Translate(x, y, z) => (gl.glTranslatef)(x, y, z),
            Call::Scale(x, y, z) => (gl.glScalef)(x, y, z),
            Call::Rotate(angle, x, y, z) => (gl.glRotatef)(angle, x, y, z),
            Call::Shear(axis, first, second) => {
                let mut matrix: [f32; 16] = std::array::from_fn(|index| f32::from(index % 5 == 0));
                let [a, b] = [[4, 8], [1, 9], [2, 6]][axis as usize];
                (matrix[a], matrix[b]) = (first, second);
                self.mult_matrix(matrix);
            }
            Call::Operands(row, a, b, c, d) => self.operands.as_chunks_mut().0[row as usize] = [a, b, c, d],
            Call::LoadMatrix() => (gl.glLoadMatrixf)(self.operands.as_ptr()),
            Call::MultMatrix() => (gl.glMultMatrixf)(self.operands.as_ptr()),
            Call::Frustum() => (gl.glFrustum)(left, right, bottom, top, near, far),
            Call::Ortho() => (gl.glOrtho)(left, right, bottom, top, near, far),
            Call::Perspective(fovy, aspect, near, far) => {
                let top = near * (fovy / 2.0).to_radians().tan();
                self.frustum([-top * aspect, top * aspect, -top, top, near, far]);
            }
            Call::LookAt() => self.look(),
            Call::ShadeModel(model) => (gl.glShadeModel)(model.gl_enum()),
            Call::Light(light, name, x, y, z, w) => (gl.glLightfv)(light.gl_enum(), name.gl_enum(), [x, y, z, w].as_ptr()),
            Call::LightScalar(light, name, value) => (gl.glLightfv)(light.gl_enum(), name.gl_enum(), &value),
            Call::Material(face, name, r, g, b, a) => (gl.glMaterialfv)(face.gl_enum(), name.gl_enum(), [r, g, b, a].as_ptr()),
            Call::Shininess(face, value) => (gl.glMaterialfv)(face.gl_enum(), 0x1601, &value),
            Call::SceneAmbient(r, g, b, a) => (gl.glLightModelfv)(0xB53, [r, g, b, a].as_ptr()),
            Call::LocalViewer(on) => (gl.glLightModeli)(0xB51, on.into()),
            Call::TwoSide(on) => (gl.glLightModeli)(0xB52, on.into()),
            Call::ColorControl(control) => (gl.glLightModeli)(0x81F8, control.gl_enum()),
            Call::ColorMaterial(face, name) => (gl.glColorMaterial)(face.gl_enum(), name.gl_enum()),
            Call::Viewport(x, y, w, h) => (gl.glViewport)(x, y, w, h),
            Call::DepthRange(near, far) => (gl.glDepthRange)(near.into(), far.into()),
            Call::CullFace(face) => (gl.glCullFace)(face.gl_enum()),
            Call::FrontFace(winding) => (gl.glFrontFace)(winding.gl_enum()),
            Call::PolygonMode(face, mode) => (gl.glPolygonMode)(face.gl_enum(), mode.gl_enum()),
            Call::PointSize(size) => (gl.glPointSize)(size),
            Call::LineWidth(width) => (gl.glLineWidth)(width),
            Call::ActiveTexture(unit) => (gl.glActiveTexture)(unit.gl_enum()),
            Call::BindTexture(name) => (gl.glBindTexture)(TEXTURE_2D, name),
            Call::DeleteTexture(name) => (gl.glDeleteTextures)(1, &name),
            Call::TexImage(..) | Call::DrawPixels(..) => self.image = Some((call, Vec::new())),
            Call::GenerateMipmap() => (gl.glGenerateMipmap)(TEXTURE_2D),
            Call::MinFilter(filter) => (gl.glTexParameteri)(TEXTURE_2D, 0x2801, filter.gl_enum()),
            Call::MagFilter(filter) => (gl.glTexParameteri)(TEXTURE_2D, 0x2800, filter.gl_enum()),
            Call::WrapS(wrap) => (gl.glTexParameteri)(TEXTURE_2D, 0x2802, wrap.gl_enum()),
            Call::WrapT(wrap) => (gl.glTexParameteri)(TEXTURE_2D, 0x2803, wrap.gl_enum()),
            Call::TexEnv(function) => (gl.glTexEnvi)(TEXTURE_ENV, 0x2200, function.gl_enum()),
            Call::TexEnvColor(r, g, b, a) => (gl.glTexEnvfv)(TEXTURE_ENV, 0x2201, [r, g, b, a].as_ptr()),
            Call::DepthFunc(compare) => (gl.glDepthFunc)(compare.gl_enum()),
            Call::DepthMask(write) => (gl.glDepthMask)(write.into()),
            Call::ColorMask(r, g, b, a) => (gl.glColorMask)(r.into(), g.into(), b.into(), a.into()),
            Call::AlphaFunc(compare, reference) => (gl.glAlphaFunc)(compare.gl_enum(), reference),
            Call::BlendFunc(source, destination) => (gl.glBlendFunc)(source.gl_enum(), destination.gl_enum()),
            Call::BlendEquation(equation) => (gl.glBlendEquation)(equation.gl_enum()),
            Call::BlendColor(r, g, b, a) => (gl.glBlendColor)(r, g, b, a),
            Call::Scissor(x, y, w, h) => (gl.glScissor)(x, y, w, h),
            Call::FogMode(mode) => (gl.glFogfv)(0xB65, &(mode.gl_enum() as f32)),
            Call::FogDensity(density) => (gl.glFogfv)(0xB62, &density),
            Call::FogStart(distance) => (gl.glFogfv)(0xB63, &distance),
            Call::FogEnd(distance) => (gl.glFogfv)(0xB64, &distance),
            Call::FogColor(r, g, b, a) => (gl.glFogfv)(0xB66, [r, g, b, a].as_ptr()),
            Call::Pixels(count, a, b, c, d) => self.take_pixels(&[a, b, c, d][..count as usize]),
            Call::RasterPos(x, y, z, w) => (gl.glRasterPos4f)(x, y, z, w),
            Call::WindowPos(x, y, z) => (gl.glWindowPos3f)(x, y, z),
            Call::PixelZoom(x, y) => (gl.glPixelZoom)(x, y),
            Call::PixelTransfer(term, value) => (gl.glPixelTransferf)(term.gl_enum(), value),
            Call::ReadPixels(x, y, w, h) => {
                self.pixels_read = vec![[0; 4]; (w * h) as usize];
                (gl.glReadPixels)(x, y, w, h, RGBA, UNSIGNED_BYTE, self.pixels_read.as_mut_ptr());
            }
            Call::CopyPixels(x, y, w, h) => (gl.glCopyPixels)(x, y, w, h, 0x1800),
        }}
    }
}
