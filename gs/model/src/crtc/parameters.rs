//! What the scanout shaders are told. [`glsl`] declares it for them.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use super::{Circuit, Merge};

/// A type that std140 lays out as Rust does, provided that it is aligned.
trait Uniform {
    const GLSL: &str;
    const ALIGNMENT: usize;
}

macro_rules! uniforms {
    ($($kind:ty: $glsl:literal, $alignment:literal;)*) => {$(
        impl Uniform for $kind {
            const GLSL: &str = $glsl;
            const ALIGNMENT: usize = $alignment;
        }
    )*};
}

uniforms! {
    u32: "uint", 4;
    i32: "int", 4;
    [i32; 2]: "ivec2", 8;
    Cells: "uvec4[8]", 16;
    [Source; 2]: "Source[2]", 16;
}

macro_rules! declare {
    (
        constants { $($(#[$about_constant:meta])* $constant:ident = $value:literal;)* }
        $($(#[$doc:meta])* pub struct $name:ident { $($(#[$about:meta])* $field:ident: $kind:ty,)* })*
    ) => {
        $($(#[$about_constant])* pub const $constant: u32 = $value;)*
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $($(#[$about])* pub $field: $kind,)* }

            const _: () = {
                assert!(size_of::<$name>().is_multiple_of(16));
                $(assert!(offset_of!($name, $field).is_multiple_of(<$kind>::ALIGNMENT));)*
            };
        )*

        /// The text of the include `crtc_layout.glsl`.
        pub fn glsl() -> String {
            let mut out = String::new();
            $(out += &format!("const uint {} = {}u;\n", stringify!($constant), $value);)*
            $(
                out += &format!("struct {} {{\n", stringify!($name));
                $(out += &format!("    {} {};\n", <$kind>::GLSL, stringify!($field));)*
                out += "};\n";
            )*
            out
        }
    };
}

/// For each row and column of output pixels within a source pixel, the samples that it averages:
/// those of the source pixel in the low half, and those of the pixel below in the high half.
pub type Cells = [[u32; 4]; 8];

declare! {
    constants {
        /// Values of [`Parameters::deinterlacer`]. This one shows the merged picture as it is.
        DEINTERLACE_NONE = 0;
        DEINTERLACE_WEAVE = 1;
        DEINTERLACE_BOB = 2;
        DEINTERLACE_BLEND = 3;
        DEINTERLACE_ADAPTIVE = 4;
        /// Adaptive, but what moves takes the other field's lines from the merged picture.
        DEINTERLACE_SAMPLES = 5;
        /// The value of [`Parameters::weight`] that stands for twice circuit 1's alpha.
        WEIGHT_FROM_ALPHA = 256;
        /// Fraction bits of [`Source::per_cell`]: offsets have 14 bits, and cells at most 16 units.
        PER_CELL_BITS = 18;
        /// Output pixels in a workgroup of the upscaler.
        UPSCALE_WIDTH = 32;
        UPSCALE_HEIGHT = 16;
    }

    /// A read circuit. Positions count clocks and lines, times the output scale.
    pub struct Source {
        position: [i32; 2],
        /// Zero if the circuit is off.
        extent: [i32; 2],
        /// One over a cell's width and height, rounded up. It divides any offset within `extent`.
        per_cell: [i32; 2],
        origin: [i32; 2],
        last_row: i32,
        bp: u32,
        bw: u32,
        psm: u32,
        packed_rgb: u32,
        /// 1 if every sample plane holds the picture, 0 if only the first does.
        has_samples: u32,
        /// log2 of the columns and rows of cells in a source pixel.
        cell_shift: [i32; 2],
    }

    pub struct Parameters {
        cells: Cells,
        sources: [Source; 2],
        /// Pixels to merge, the position of the first, and the distance between them.
        size: [i32; 2],
        start: [i32; 2],
        step: [i32; 2],
        /// WDX and WDY.
        write_origin: [i32; 2],
        background: u32,
        weight: u32,
        /// PMODE.AMOD: 1 if circuit 2 gives the merged alpha.
        amod: u32,
        /// log2 of the output rows in a line.
        line_shift: i32,
        /// Rows by which this field's half-height buffer lies lower than the circuit.
        field_offset: i32,
        /// The parity of this field's lines.
        parity: i32,
        deinterlacer: u32,
        /// 1 if the woven image holds the previous field.
        has_history: u32,
        upscale: i32,
        /// In percent.
        sharpness: i32,
        exbp: u32,
        exbw: u32,
        emodc: u32,
        emoda: u32,
        padding: [i32; 2],
    }
}

impl Source {
    /// `cell_shift` is at most the scale's, but for one more vertically in a half-height buffer.
    pub(super) fn new(circuit: &Circuit, scale: i32, cell_shift: [i32; 2]) -> Self {
        Self {
            position: circuit.position.map(|n| n * scale),
            extent: [0, 1].map(|axis| circuit.size[axis] * circuit.pitch[axis] * scale),
            per_cell: [0, 1].map(|axis| {
                let cell = (circuit.pitch[axis] * scale) >> cell_shift[axis];
                (1u32 << PER_CELL_BITS).div_ceil(cell as u32) as i32
            }),
            origin: circuit.origin,
            last_row: circuit.size[1] - 1,
            bp: circuit.buffer.bp,
            bw: circuit.buffer.bw,
            psm: circuit.buffer.psm.into_bits().into(),
            packed_rgb: circuit.packed_rgb.into(),
            has_samples: 0,
            cell_shift,
        }
    }
}

impl Parameters {
    /// The merge circuit's part. `prepare` says whether a circuit's picture is in every plane.
    pub(super) fn merging(
        merge: &Merge,
        scale: i32,
        cell_shift: [i32; 2],
        mut prepare: impl FnMut(&Circuit) -> bool,
    ) -> Self {
        let mut source = |circuit: Circuit| Source {
            has_samples: prepare(&circuit).into(),
            ..Source::new(&circuit, scale, cell_shift)
        };
        Self {
            sources: merge.circuits.map(|circuit| circuit.map(&mut source).unwrap_or_default()),
            background: merge.background,
            weight: merge.weight.map_or(WEIGHT_FROM_ALPHA, u32::from),
            ..Self::default()
        }
    }
}
