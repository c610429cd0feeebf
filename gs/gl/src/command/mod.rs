//! The 144-bit commands. One table gives the typed calls, their encoding and their text form.

mod operand;

pub use operand::*;

use crate::error::{Error, ErrorCode};

/// One call, encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub opcode: u8,
    /// Small arguments, packed from the least significant bit.
    pub control: u8,
    /// The other arguments, a word each.
    pub data: [u32; 4],
}

/// An argument in the table of commands.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    /// What text may leave out.
    pub default: Option<f32>,
}

/// A row in the table of commands.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub opcode: Opcode,
    /// The GL function and its fixed leading arguments; `_` stands for the next field.
    pub text: &'static str,
    pub control: &'static [Field],
    pub data: &'static [Field],
    /// Floats that come ahead of the command, four to each `Operands`.
    pub operands: usize,
}

impl Command {
    /// The size in a file.
    pub const BYTES: usize = 18;

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [self.opcode; Self::BYTES];
        bytes[1] = self.control;
        bytes[2..].copy_from_slice(self.data.map(u32::to_le_bytes).as_flattened());
        bytes
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let words = bytes[2..].as_chunks().0;
        let data = std::array::from_fn(|i| u32::from_le_bytes(words[i]));
        Self { opcode: bytes[0], control: bytes[1], data }
    }

    /// Packs control fields, each with its kind, and data words.
    #[inline(always)]
    pub(crate) fn pack(opcode: Opcode, control: &[(Kind, u32)], words: &[u32]) -> Self {
        let control = control.iter().rev().fold(0, |bits, (kind, word)| bits << kind.bits() | word);
        let data = std::array::from_fn(|i| words.get(i).copied().unwrap_or(0));
        Self { opcode: opcode as u8, control: control as u8, data }
    }
}

/// Takes a command's arguments in order.
struct Fields {
    control: u32,
    data: std::array::IntoIter<u32, 4>,
}

impl Fields {
    #[inline(always)]
    fn control<T: Operand>(&mut self) -> Option<T> {
        let word = self.control & ((1 << T::KIND.bits()) - 1);
        self.control >>= T::KIND.bits();
        T::from_word(word)
    }

    #[inline(always)]
    fn data<T: Operand>(&mut self) -> Option<T> {
        T::from_word(self.data.next()?)
    }
}

macro_rules! commands {
    ($(
        $(#[$doc:meta])*
        $opcode:literal $call:ident $method:ident $text:literal
        [$($small:ident: $small_type:ty),*]
        ($($word:ident: $word_type:ty $(= $default:literal)?),*)
        $(+ $operands:literal)?;
    )*) => {
        /// The first byte of a command.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Opcode {
            $($call = $opcode,)*
        }

        /// A command, decoded: its control fields, then its data.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Call {
            $($call($($small_type,)* $($word_type,)*),)*
        }

        /// Every command.
        pub const TABLE: &[Spec] = &[$(Spec {
            opcode: Opcode::$call,
            text: $text,
            control: &[$(
                Field { name: stringify!($small), kind: <$small_type>::KIND, default: None }
            ),*],
            data: &[$(Field {
                name: stringify!($word),
                kind: <$word_type>::KIND,
                default: [$(Some($default),)? None][0],
            }),*],
            operands: [$($operands,)? 0][0],
        }),*];

        impl Command {
            /// Checks the command and gives its arguments their types.
            #[inline(always)]
            pub fn decode(self) -> Result<Call, Error> {
                const FIELD: Error = ErrorCode::InvalidEnum.because("an argument names nothing");
                let mut fields = Fields { control: self.control.into(), data: self.data.into_iter() };
                let call = match self.opcode {
                    $($opcode => Call::$call(
                        $(fields.control::<$small_type>().ok_or(FIELD)?,)*
                        $(fields.data::<$word_type>().ok_or(FIELD)?,)*
                    ),)*
                    _ => return Err(ErrorCode::InvalidEnum.because("no command has this opcode")),
                };
                if fields.control == 0 { Ok(call) } else { Err(FIELD) }
            }

            /// The command's row in [`TABLE`].
            pub fn spec(self) -> Option<&'static Spec> {
                let row = TABLE.binary_search_by_key(&self.opcode, |spec| spec.opcode as u8);
                row.ok().map(|row| &TABLE[row])
            }
        }

        /// The immediate-mode API. Each call becomes one or more [`Command`]s.
        pub trait Gl {
            fn submit(&mut self, command: Command);

            $(
                #[doc = concat!("`gl", $text, "`.")]
                $(#[$doc])*
                #[inline(always)]
                fn $method(
                    &mut self,
                    $($small: $small_type,)* $($word: $word_type,)* $(values: [f32; $operands])?
                ) {
                    $(submit_operands(self, &values[..$operands]);)?
                    self.submit(Command::pack(
                        Opcode::$call,
                        &[$((<$small_type>::KIND, $small.to_word())),*],
                        &[$($word.to_word()),*],
                    ));
                }
            )*

            #[inline(always)]
            fn vertex2(&mut self, x: f32, y: f32) {
                self.vertex4(x, y, 0.0, 1.0);
            }

            #[inline(always)]
            fn vertex3(&mut self, x: f32, y: f32, z: f32) {
                self.vertex4(x, y, z, 1.0);
            }

            #[inline(always)]
            fn color3(&mut self, red: f32, green: f32, blue: f32) {
                self.color4(red, green, blue, 1.0);
            }

            #[inline(always)]
            fn tex_coord2(&mut self, s: f32, t: f32) {
                self.tex_coord4(s, t, 0.0, 1.0);
            }

            /// Sends any number of pixels to the image that `tex_image` or `draw_pixels` began.
            fn image(&mut self, pixels: &[Pixel]) {
                for group in pixels.chunks(4) {
                    let [a, b, c, d] = padded(group);
                    self.pixels(group.len() as u32, a, b, c, d);
                }
            }
        }
    };
}

fn padded<T: Copy + Default>(group: &[T]) -> [T; 4] {
    std::array::from_fn(|i| group.get(i).copied().unwrap_or_default())
}

pub(crate) fn submit_operands(gl: &mut (impl Gl + ?Sized), values: &[f32]) {
    for (row, group) in (0..).zip(values.chunks(4)) {
        let [a, b, c, d] = padded(group);
        gl.operands(row, a, b, c, d);
    }
}

impl Gl for Vec<Command> {
    #[inline]
    fn submit(&mut self, command: Command) {
        self.push(command);
    }
}

commands! {
    /// Shows the frame. The buffers keep their contents.
    0x01 SwapBuffers swap_buffers "SwapBuffers" [] ();
    /// Gives all state its first value, and assumes nothing of the GS. Texture objects stay.
    0x02 Reset reset "Reset" [] ();
    0x03 Clear clear "Clear" [buffers: Buffers] ();
    0x04 ClearColor clear_color "ClearColor" [] (r: f32, g: f32, b: f32, a: f32 = 1.0);
    0x05 ClearDepth clear_depth "ClearDepth" [] (depth: f32);
    0x06 ClearAccum clear_accum "ClearAccum" [] (r: f32, g: f32, b: f32, a: f32 = 1.0);
    0x07 Accum accum "Accum" [op: AccumOp] (value: f32);
    0x08 Enable enable "Enable" [capability: Capability] ();
    0x09 Disable disable "Disable" [capability: Capability] ();

    0x10 Begin begin "Begin" [primitive: Primitive] ();
    0x11 End end "End" [] ();
    0x12 Vertex vertex4 "Vertex" [] (x: f32, y: f32, z: f32 = 0.0, w: f32 = 1.0);
    0x13 Normal normal "Normal" [] (x: f32, y: f32, z: f32);
    0x14 Color color4 "Color" [] (r: f32, g: f32, b: f32, a: f32 = 1.0);
    0x15 SecondaryColor secondary_color "SecondaryColor" [] (r: f32, g: f32, b: f32);
    0x16 TexCoord tex_coord4 "TexCoord" [] (s: f32, t: f32 = 0.0, r: f32 = 0.0, q: f32 = 1.0);
    0x17 MultiTexCoord multi_tex_coord "MultiTexCoord" [unit: Unit]
        (s: f32, t: f32 = 0.0, r: f32 = 0.0, q: f32 = 1.0);
    0x18 EdgeFlag edge_flag "EdgeFlag" [boundary: bool] ();

    0x20 MatrixMode matrix_mode "MatrixMode" [stack: MatrixMode] ();
    0x21 LoadIdentity load_identity "LoadIdentity" [] ();
    0x22 PushMatrix push_matrix "PushMatrix" [] ();
    0x23 PopMatrix pop_matrix "PopMatrix" [] ();
    0x24 Translate translate "Translate" [] (x: f32, y: f32, z: f32);
    0x25 Scale scale "Scale" [] (x: f32, y: f32, z: f32);
    0x26 Rotate rotate "Rotate" [] (degrees: f32, x: f32, y: f32, z: f32);
    /// Adds multiples of the other two coordinates, in x, y, z order, to the one named.
    0x27 Shear shear "Shear" [axis: Axis] (first: f32, second: f32);
    /// Holds four of the sixteen numbers that a longer call takes.
    0x28 Operands operands "Operands" [row: u32] (a: f32, b: f32, c: f32, d: f32);
    /// Column by column.
    0x29 LoadMatrix load_matrix "LoadMatrix" [] () + 16;
    /// Column by column.
    0x2A MultMatrix mult_matrix "MultMatrix" [] () + 16;
    /// Left, right, bottom, top, near and far.
    0x2B Frustum frustum "Frustum" [] () + 6;
    /// Left, right, bottom, top, near and far.
    0x2C Ortho ortho "Ortho" [] () + 6;
    /// As in GLU.
    0x2D Perspective perspective "Perspective" [] (fovy: f32, aspect: f32, near: f32, far: f32);
    /// As in GLU: the eye, the point looked at, and up.
    0x2E LookAt look_at "LookAt" [] () + 9;

    0x30 ShadeModel shade_model "ShadeModel" [model: ShadeModel] ();
    0x31 Light light "Light" [light: Light, vector: LightVector] (x: f32, y: f32, z: f32, w: f32 = 1.0);
    0x32 LightScalar light_scalar "Light" [light: Light, scalar: LightScalar] (value: f32);
    0x33 Material material "Material" [face: Face, color: MaterialColor]
        (r: f32, g: f32, b: f32, a: f32 = 1.0);
    0x34 Shininess shininess "Material _ SHININESS" [face: Face] (exponent: f32);
    0x35 SceneAmbient scene_ambient "LightModel LIGHT_MODEL_AMBIENT" []
        (r: f32, g: f32, b: f32, a: f32 = 1.0);
    0x36 LocalViewer local_viewer "LightModel LIGHT_MODEL_LOCAL_VIEWER" [on: bool] ();
    0x37 TwoSide two_side "LightModel LIGHT_MODEL_TWO_SIDE" [on: bool] ();
    0x38 ColorControl color_control "LightModel LIGHT_MODEL_COLOR_CONTROL" [control: ColorControl] ();
    0x39 ColorMaterial color_material "ColorMaterial" [face: Face, color: MaterialColor] ();

    0x40 Viewport viewport "Viewport" [] (x: i32, y: i32, width: u32, height: u32);
    0x41 DepthRange depth_range "DepthRange" [] (near: f32, far: f32);
    0x42 CullFace cull_face "CullFace" [face: Face] ();
    0x43 FrontFace front_face "FrontFace" [winding: Winding] ();
    0x44 PolygonMode polygon_mode "PolygonMode" [face: Face, mode: PolygonMode] ();
    0x45 PointSize point_size "PointSize" [] (size: f32);
    0x46 LineWidth line_width "LineWidth" [] (width: f32);

    0x50 ActiveTexture active_texture "ActiveTexture" [unit: Unit] ();
    0x51 BindTexture bind_texture "BindTexture TEXTURE_2D" [] (name: u32);
    0x52 DeleteTexture delete_texture "DeleteTexture" [] (name: u32);
    /// The pixels follow, bottom row first.
    0x53 TexImage tex_image "TexImage2D TEXTURE_2D" []
        (level: u32, format: Format, width: u32, height: u32);
    0x54 GenerateMipmap generate_mipmap "GenerateMipmap TEXTURE_2D" [] ();
    0x55 MinFilter min_filter "TexParameter TEXTURE_2D TEXTURE_MIN_FILTER" [filter: Filter] ();
    0x56 MagFilter mag_filter "TexParameter TEXTURE_2D TEXTURE_MAG_FILTER" [filter: Filter] ();
    0x57 WrapS wrap_s "TexParameter TEXTURE_2D TEXTURE_WRAP_S" [wrap: Wrap] ();
    0x58 WrapT wrap_t "TexParameter TEXTURE_2D TEXTURE_WRAP_T" [wrap: Wrap] ();
    0x59 TexEnv tex_env "TexEnv TEXTURE_ENV TEXTURE_ENV_MODE" [function: TexEnv] ();
    0x5A TexEnvColor tex_env_color "TexEnv TEXTURE_ENV TEXTURE_ENV_COLOR" []
        (r: f32, g: f32, b: f32, a: f32 = 1.0);

    0x60 DepthFunc depth_func "DepthFunc" [compare: Compare] ();
    0x61 DepthMask depth_mask "DepthMask" [write: bool] ();
    0x62 ColorMask color_mask "ColorMask" [r: bool, g: bool, b: bool, a: bool] ();
    0x63 AlphaFunc alpha_func "AlphaFunc" [compare: Compare] (reference: f32);
    0x64 BlendFunc blend_func "BlendFunc" [source: Factor, destination: Factor] ();
    0x65 BlendEquation blend_equation "BlendEquation" [equation: Equation] ();
    0x66 BlendColor blend_color "BlendColor" [] (r: f32, g: f32, b: f32, a: f32);
    0x67 Scissor scissor "Scissor" [] (x: i32, y: i32, width: u32, height: u32);
    0x68 FogMode fog_mode "Fog FOG_MODE" [curve: FogMode] ();
    0x69 FogDensity fog_density "Fog FOG_DENSITY" [] (density: f32);
    0x6A FogStart fog_start "Fog FOG_START" [] (distance: f32);
    0x6B FogEnd fog_end "Fog FOG_END" [] (distance: f32);
    0x6C FogColor fog_color "Fog FOG_COLOR" [] (r: f32, g: f32, b: f32, a: f32 = 1.0);

    /// The next one to four pixels of an image.
    0x70 Pixels pixels "Pixels" [count: u32] (a: Pixel, b: Pixel, c: Pixel, d: Pixel);
    0x71 RasterPos raster_pos "RasterPos" [] (x: f32, y: f32, z: f32 = 0.0, w: f32 = 1.0);
    0x72 WindowPos window_pos "WindowPos" [] (x: f32, y: f32, z: f32 = 0.0);
    0x73 PixelZoom pixel_zoom "PixelZoom" [] (x: f32, y: f32);
    0x74 PixelTransfer pixel_transfer "PixelTransfer" [term: Transfer] (value: f32);
    /// The pixels follow, bottom row first.
    0x75 DrawPixels draw_pixels "DrawPixels" [] (width: u32, height: u32);
    /// [`Context::pixels_read`](crate::Context::pixels_read) has the result.
    0x76 ReadPixels read_pixels "ReadPixels" [] (x: i32, y: i32, width: u32, height: u32);
    0x77 CopyPixels copy_pixels "CopyPixels" [] (x: i32, y: i32, width: u32, height: u32);
}
