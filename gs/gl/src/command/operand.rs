//! The types of a command's arguments, and how each is held in a word.

/// How an argument is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Float,
    Integer,
    Unsigned,
    Boolean,
    Pixel,
    /// One of these GL names, held as its index.
    Name(&'static [&'static str]),
    /// Any of these GL names, held as a bit each.
    Mask(&'static [&'static str]),
}

impl Kind {
    /// The bits that the argument takes in a control word.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Boolean => 1,
            Self::Name(names) => names.len().next_power_of_two().ilog2(),
            Self::Mask(names) => names.len() as u32,
            _ => 8,
        }
    }
}

/// An argument of a command.
pub trait Operand: Copy {
    const KIND: Kind;
    fn to_word(self) -> u32;
    fn from_word(word: u32) -> Option<Self>;
}

macro_rules! operands {
    ($($type:ty: $kind:expr, $to:expr, $from:expr;)*) => {$(
        impl Operand for $type {
            const KIND: Kind = $kind;

            #[inline(always)]
            fn to_word(self) -> u32 {
                $to(self)
            }

            #[inline(always)]
            fn from_word(word: u32) -> Option<Self> {
                $from(word)
            }
        }
    )*};
}

/// Red, green, blue and alpha.
pub type Pixel = [u8; 4];

operands! {
    f32: Kind::Float, f32::to_bits, |word| Some(f32::from_bits(word));
    i32: Kind::Integer, i32::cast_unsigned, |word| Some(word as i32);
    u32: Kind::Unsigned, u32::from, Some;
    bool: Kind::Boolean, u32::from, |word| Some(word != 0);
    Pixel: Kind::Pixel, u32::from_le_bytes, |word| Some(u32::to_le_bytes(word));
    Buffers: Kind::Mask(&["COLOR_BUFFER_BIT", "DEPTH_BUFFER_BIT", "ACCUM_BUFFER_BIT"]),
        |buffers: Buffers| buffers.0, |word| Some(Buffers(word));
}

/// A set of buffers to clear, joined with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffers(u32);

impl Buffers {
    pub const COLOR: Self = Self(1);
    pub const DEPTH: Self = Self(2);
    pub const ACCUM: Self = Self(4);

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Buffers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Declares enumerations from their GL names and numbers. Files hold a name's index, so a new
/// name goes last.
macro_rules! names {
    ($($(#[$doc:meta])* $type:ident { $($variant:ident $name:ident $value:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type {
            $($variant,)*
        }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// OpenGL's number for the name.
            pub const fn gl_enum(self) -> u32 {
                [$($value),*][self as usize]
            }
        }

        operands! {
            $type: Kind::Name(&[$(stringify!($name)),*]),
                |name| name as u32, |word| $type::ALL.get(word as usize).copied();
        }
    )*};
}

names! {
    /// `ConcavePolygon` is filled by the even-odd rule, and may cross itself.
    Primitive {
        Points POINTS 0, Lines LINES 1, LineLoop LINE_LOOP 2, LineStrip LINE_STRIP 3,
        Triangles TRIANGLES 4, TriangleStrip TRIANGLE_STRIP 5, TriangleFan TRIANGLE_FAN 6,
        Quads QUADS 7, QuadStrip QUAD_STRIP 8, Polygon POLYGON 9, ConcavePolygon CONCAVE_POLYGON 10,
    }
    Capability {
        Light0 LIGHT0 0x4000, Light1 LIGHT1 0x4001, Light2 LIGHT2 0x4002, Light3 LIGHT3 0x4003,
        Light4 LIGHT4 0x4004, Light5 LIGHT5 0x4005, Light6 LIGHT6 0x4006, Light7 LIGHT7 0x4007,
        Lighting LIGHTING 0xB50, ColorMaterial COLOR_MATERIAL 0xB57, Normalize NORMALIZE 0xBA1,
        ColorSum COLOR_SUM 0x8458, CullFace CULL_FACE 0xB44, Texture2D TEXTURE_2D 0xDE1,
        Fog FOG 0xB60, ScissorTest SCISSOR_TEST 0xC11, AlphaTest ALPHA_TEST 0xBC0,
        DepthTest DEPTH_TEST 0xB71, Blend BLEND 0xBE2,
    }
    AccumOp { Accum ACCUM 0x100, Load LOAD 0x101, Return RETURN 0x102, Mult MULT 0x103, Add ADD 0x104 }
    MatrixMode { ModelView MODELVIEW 0x1700, Projection PROJECTION 0x1701, Texture TEXTURE 0x1702 }
    Axis { X X 0, Y Y 1, Z Z 2 }
    ShadeModel { Flat FLAT 0x1D00, Smooth SMOOTH 0x1D01 }
    Light {
        L0 LIGHT0 0x4000, L1 LIGHT1 0x4001, L2 LIGHT2 0x4002, L3 LIGHT3 0x4003,
        L4 LIGHT4 0x4004, L5 LIGHT5 0x4005, L6 LIGHT6 0x4006, L7 LIGHT7 0x4007,
    }
    LightVector {
        Ambient AMBIENT 0x1200, Diffuse DIFFUSE 0x1201, Specular SPECULAR 0x1202,
        Position POSITION 0x1203, SpotDirection SPOT_DIRECTION 0x1204,
    }
    LightScalar {
        SpotExponent SPOT_EXPONENT 0x1205, SpotCutoff SPOT_CUTOFF 0x1206,
        ConstantAttenuation CONSTANT_ATTENUATION 0x1207, LinearAttenuation LINEAR_ATTENUATION 0x1208,
        QuadraticAttenuation QUADRATIC_ATTENUATION 0x1209,
    }
    Face { Front FRONT 0x404, Back BACK 0x405, FrontAndBack FRONT_AND_BACK 0x408 }
    MaterialColor {
        Ambient AMBIENT 0x1200, Diffuse DIFFUSE 0x1201, Specular SPECULAR 0x1202,
        Emission EMISSION 0x1600, AmbientAndDiffuse AMBIENT_AND_DIFFUSE 0x1602,
    }
    ColorControl { SingleColor SINGLE_COLOR 0x81F9, SeparateSpecular SEPARATE_SPECULAR_COLOR 0x81FA }
    Winding { Cw CW 0x900, Ccw CCW 0x901 }
    PolygonMode { Point POINT 0x1B00, Line LINE 0x1B01, Fill FILL 0x1B02 }
    /// A texture unit, with its coordinate set and matrix stack.
    Unit {
        T0 TEXTURE0 0x84C0, T1 TEXTURE1 0x84C1, T2 TEXTURE2 0x84C2,
        T3 TEXTURE3 0x84C3, T4 TEXTURE4 0x84C4, T5 TEXTURE5 0x84C5,
    }
    /// The channels that a texture keeps. Luminance is taken from red.
    Format {
        Alpha ALPHA 0x1906, Rgb RGB 0x1907, Rgba RGBA 0x1908, Luminance LUMINANCE 0x1909,
        LuminanceAlpha LUMINANCE_ALPHA 0x190A,
    }
    Filter {
        Nearest NEAREST 0x2600, Linear LINEAR 0x2601,
        NearestMipmapNearest NEAREST_MIPMAP_NEAREST 0x2700,
        NearestMipmapLinear NEAREST_MIPMAP_LINEAR 0x2702,
        LinearMipmapNearest LINEAR_MIPMAP_NEAREST 0x2701,
        LinearMipmapLinear LINEAR_MIPMAP_LINEAR 0x2703,
    }
    /// Textures have no border, so `Clamp` acts as `ClampToEdge`.
    Wrap { Repeat REPEAT 0x2901, ClampToEdge CLAMP_TO_EDGE 0x812F, Clamp CLAMP 0x2900 }
    TexEnv {
        Replace REPLACE 0x1E01, Modulate MODULATE 0x2100, Decal DECAL 0x2101, Add ADD 0x104,
        Blend BLEND 0xBE2,
    }
    Compare {
        Never NEVER 0x200, Less LESS 0x201, Equal EQUAL 0x202, Lequal LEQUAL 0x203,
        Greater GREATER 0x204, NotEqual NOTEQUAL 0x205, Gequal GEQUAL 0x206, Always ALWAYS 0x207,
    }
    Factor {
        Zero ZERO 0, One ONE 1, SrcColor SRC_COLOR 0x300, OneMinusSrcColor ONE_MINUS_SRC_COLOR 0x301,
        SrcAlpha SRC_ALPHA 0x302, OneMinusSrcAlpha ONE_MINUS_SRC_ALPHA 0x303,
        DstAlpha DST_ALPHA 0x304, OneMinusDstAlpha ONE_MINUS_DST_ALPHA 0x305,
        DstColor DST_COLOR 0x306, OneMinusDstColor ONE_MINUS_DST_COLOR 0x307,
        SrcAlphaSaturate SRC_ALPHA_SATURATE 0x308, ConstantColor CONSTANT_COLOR 0x8001,
        OneMinusConstantColor ONE_MINUS_CONSTANT_COLOR 0x8002, ConstantAlpha CONSTANT_ALPHA 0x8003,
        OneMinusConstantAlpha ONE_MINUS_CONSTANT_ALPHA 0x8004,
    }
    Equation {
        Add FUNC_ADD 0x8006, Subtract FUNC_SUBTRACT 0x800A,
        ReverseSubtract FUNC_REVERSE_SUBTRACT 0x800B,
    }
    FogMode { Linear LINEAR 0x2601, Exp EXP 0x800, Exp2 EXP2 0x801 }
    Transfer {
        RedScale RED_SCALE 0xD14, GreenScale GREEN_SCALE 0xD18, BlueScale BLUE_SCALE 0xD1A,
        AlphaScale ALPHA_SCALE 0xD1C, RedBias RED_BIAS 0xD15, GreenBias GREEN_BIAS 0xD19,
        BlueBias BLUE_BIAS 0xD1B, AlphaBias ALPHA_BIAS 0xD1D,
    }
}

impl Face {
    /// The sides named: 0 is the front and 1 the back.
    pub(crate) fn sides(self) -> std::ops::Range<usize> {
        match self {
            Self::Front => 0..1,
            Self::Back => 1..2,
            Self::FrontAndBack => 0..2,
        }
    }
}
