//! The constants and records that Rust and GLSL share. [`glsl`] declares them for the shaders.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};

use crate::memory::Buffer;

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        fn constants_glsl(out: &mut String) {
            $(*out += &format!("const uint {} = {}u;\n", stringify!($name), $name);)*
        }
    };
}

/// Words of bit fields. GLSL reads field `f` of `Word` with `word_f(bits)`.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $kind:tt = $bits:literal,)* })*) => {
        $($(#[$doc])* #[bitfield(u32)] pub struct $name { $($(#[$about])* #[bits($bits)] pub $field: $kind,)* })*

        fn words_glsl(out: &mut String) {$(
            let fields = [$((stringify!($field), stringify!($kind), $bits)),*];
            accessors(out, &stringify!($name).to_lowercase(), &fields);
        )*}
    };
}

/// Records of whole quadwords. GLSL reads `Record` from the work list with `load_Record(word)`.
macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $($(#[$about])* pub $field: u32,)* }

            impl $name {
                pub const WORDS: u32 = size_of::<Self>() as u32 / 4;
            }

            const _: () = assert!($name::WORDS.is_multiple_of(4));
        )*

        fn records_glsl(out: &mut String) {
            $(structure(out, stringify!($name), &[$(stringify!($field)),*]);)*
        }
    };
}

constants! {
    TILE_WIDTH = 16;
    TILE_HEIGHT = 8;
    /// A pass of no more primitives than a tile takes at once needs no bins.
    CHUNK = 32;

    MAX_PRIMITIVES = 48 * 1024;
    MAX_VERTICES = 96 * 1024;
    MAX_DRAWS = 4096;
    /// Leaves room for what one draw and the end of a list can add past the limit.
    MAX_OPERATIONS = MAX_DRAWS + 4096;
    /// A summary word stands for 32 mask words, of 32 primitives each.
    MAX_BINS = 128 * 1024;
    VERTEX_WORDS = 6;
    /// Quadwords in a primitive after set-up.
    SETUP_QUADWORDS = 13;
    /// The CLUT as words: slot `i` is the low half of word `i`, slot `i + 256` the high half.
    CLUT_WORDS = 256;
    /// Two copies of the CLUT, then the palettes of a list.
    PALETTE_WORDS = 512 * 1024;
    PAYLOAD_WORDS = 5 << 18;
    TABLE_WORDS = 192 * 1024;

    // Where each part of staging memory starts, in words.
    OFFSETS_AT = 0;
    SHADING_AT = OFFSETS_AT + 32;
    NEAREST_AT = SHADING_AT + 48;
    LOG2_AT = NEAREST_AT + 32;
    PRIMITIVES_AT = 256;
    VERTICES_AT = PRIMITIVES_AT + 2 * MAX_PRIMITIVES;
    DRAWS_AT = VERTICES_AT + VERTEX_WORDS * MAX_VERTICES;
    PASSES_AT = DRAWS_AT + Draw::WORDS * MAX_DRAWS;
    OPERATIONS_AT = PASSES_AT + Pass::WORDS * MAX_DRAWS;
    TABLES_AT = OPERATIONS_AT + Operation::WORDS * MAX_OPERATIONS;
    PAYLOAD_AT = TABLES_AT + TABLE_WORDS;
    STAGING_WORDS = PAYLOAD_AT + PAYLOAD_WORDS + 4;

    // Where each part of scratch memory starts. Palettes come first.
    SUMMARIES_AT = PALETTE_WORDS;
    MASKS_AT = SUMMARIES_AT + MAX_BINS;
    SCRATCH_WORDS = MASKS_AT + 32 * MAX_BINS;

    // Values of `Control::shape`.
    SHAPE_POINT = 0;
    SHAPE_LINE = 1;
    SHAPE_TRIANGLE = 2;
    SHAPE_SPRITE = 3;

    /// The `Blend` that keeps Cs.
    NO_BLENDING = 128;

    // Values of `Operation::kind`.
    OPERATION_PAGE = 0;
    OPERATION_CLUT_LOAD = 1;
    OPERATION_CLUT_COMPOSE = 2;
    OPERATION_ORDERED_COPY = 3;

    // Values of `Sampler::color`.
    COLOR_32 = 0;
    COLOR_24 = 1;
    COLOR_16 = 2;

    // Values of `TileJob::flags`.
    JOB_DEPTH = 1;
    /// Colour and Z share words, so stores must keep the bits that they did not write.
    JOB_SHARED_WORDS = 2;
    JOB_BINNED = 4;
    JOB_FRAME = 8;
}

words! {
    /// A buffer's base, width and format.
    Surface { bp: u32 = 14, bw: u32 = 6, psm: u8 = 6, __: u8 = 6, }
    /// The second word of a primitive. The first holds its other two vertices.
    Primitive {
        /// Counted from the draw's first.
        last_vertex: u32 = 16,
        draw: u32 = 13,
        /// 0, or 1 to 3 for the AA1 fringe of the edge that starts at that vertex.
        part: u32 = 2,
        own_pixel: bool = 1,
    }
    /// The pixel pipeline, with whatever cannot affect the result switched off.
    Control {
        shape: u32 = 2, iip: bool = 1, tme: bool = 1, fge: bool = 1, abe: bool = 1, aa1: bool = 1,
        atst: u32 = 3, afail: u32 = 2, date: bool = 1, datm: bool = 1,
        /// 1 to 3, as ZTST.
        ztst: u32 = 2,
        z_write: bool = 1,
        /// Z has 32 bits less eight times this.
        z_narrowing: u32 = 2,
        a: u32 = 2, b: u32 = 2, c: u32 = 2, __: u8 = 2,
        pabe: bool = 1, dthe: bool = 1, colclamp: bool = 1, fba: bool = 1,
        frame_24: bool = 1,
    }
    /// The blend as weights on Cs and Cd, in 128ths: each is a multiple of C plus a constant.
    Blend {
        source: u32 = 8, destination: u32 = 8, source_per_c: i32 = 8, destination_per_c: i32 = 8,
    }
    Constants { fix: u32 = 8, aref: u32 = 8, ta0: u32 = 8, ta1: u32 = 8, }
    Sampler {
        /// The layout, counted as `memory::Layout` lists them.
        swizzle: u32 = 3,
        z_swizzle: bool = 1,
        /// Where a texel starts in its element, and how many of a word's bits it lacks.
        shift: u32 = 5, unused_bits: u32 = 5,
        indexed: bool = 1,
        /// The format of a texel, or of a palette entry.
        color: u32 = 2,
        aem: bool = 1, tcc: bool = 1, tfx: u32 = 2, fst: bool = 1, tw: u32 = 4, th: u32 = 4,
        /// The texture was drawn, so the extra samples read their own planes.
        drawn: bool = 1,
        __: u8 = 1,
    }
    /// One axis: clamp between `a` and `b`, or take (u & a) | b.
    Wrap { a: u32 = 10, b: u32 = 10, clamp: bool = 1, region_repeat: bool = 1, __: u16 = 10, }
    Lod {
        k: i32 = 12, l: u32 = 2,
        /// 0 without mipmaps.
        mxl: u32 = 3,
        from_q: bool = 1, mag_linear: bool = 1, min_linear: bool = 1, trilinear: bool = 1,
        __: u16 = 11,
    }
    /// The fog colour, and what else set-up needs.
    Extra { fogcol: u32 = 24, scanmsk: u32 = 2, __: u8 = 6, }
    Placement { first_vertex: u32 = 19, pass: u32 = 13, }
}

records! {
    /// The state of a run of primitives.
    Draw {
        control,
        /// The bits of a 32-bit colour that are stored.
        frame_mask,
        constants, blend,
        sampling, wrap_u, wrap_v, lod,
        /// The word of device memory from which texture addresses count.
        origin,
        /// Words between the texture's planes.
        plane_stride,
        palette,
        level0, level1, level2, level3, level4, level5, level6,
        dimx_low, dimx_high,
        /// Inclusive, as x | y << 16.
        scissor_min, scissor_max,
        xyoffset, placement,
        extra, padding0, padding1, padding2,
    }
    /// Where set-up bins a pass's primitives.
    Pass {
        first_primitive,
        /// The first tile, as x | y << 16.
        origin,
        first_bin,
        /// Bins in a row | summary words in a bin << 16 | log2 of a bin's side in tiles << 24.
        /// Zero when the pass has no bins.
        grid,
    }
    /// The push constants of a tile dispatch.
    TileJob {
        frame, z, flags,
        /// The pass's primitives that this job takes.
        first_primitive, primitives,
        /// As in [`Pass`], with `first_bin` moved on to this job's first summary word.
        origin, first_bin, grid,
    }
    /// A pixel rectangle from the host or from local memory.
    Source {
        /// The destination's format, in a `Surface`.
        destination,
        width,
        /// The pixels present, counted along rows.
        first_pixel, end_pixel,
        /// The payload's first word in staging memory, or the origin of a copy's source.
        address,
        /// A copy's source `Surface` with bit 31 set; zero for an upload.
        surface,
        /// A copy's first source pixel, as x | y << 16.
        position,
        plane_stride,
    }
    /// What one page of a transfer's destination puts in one page of local memory.
    Fragment {
        source, blocks,
        /// The block at which the destination's page starts.
        first_block,
        /// That page's corner within the rectangle, as two signed halves.
        corner,
    }
    /// One page read through its waiting fragments, or work on the CLUT.
    Operation {
        kind,
        /// The word to write at: of device memory, or among the palettes.
        destination,
        page,
        /// The address and number of the fragments, or of a composition's 32 groups.
        list, count,
        /// The blocks to write; of those, the ones whose old contents matter, the ones that have
        /// every plane, and the ones that need every plane.
        blocks, kept, spread_in, spread_out,
        /// Words between the destination's planes.
        plane_stride,
        /// CLUT load: the `Surface`, and x | y << 11 | CSM << 22 | entries << 23.
        /// Ordered copy: the destination's x | y << 11 | DIR << 22, and its height.
        first_argument, second_argument,
    }
}

impl From<Buffer> for Surface {
    fn from(buffer: Buffer) -> Self {
        Self::new().with_bp(buffer.bp).with_bw(buffer.bw).with_psm(buffer.psm.into_bits())
    }
}

/// Two 16-bit halves in a word.
pub const fn pair(x: i32, y: i32) -> u32 {
    x as u32 & 0xFFFF | (y as u32) << 16
}

fn accessors(out: &mut String, word: &str, fields: &[(&str, &str, u32)]) {
    let mut at = 0;
    for &(field, kind, bits) in fields {
        let (kind, value) = match kind {
            "bool" => ("bool", format!("(w & {}u) != 0u", 1u32 << at)),
            "i32" => ("int", format!("bitfieldExtract(int(w), {at}, {bits})")),
            _ => ("uint", format!("(w >> {at}) & {}u", (1u32 << bits) - 1)),
        };
        if field != "__" {
            *out += &format!("{kind} {word}_{field}(uint w) {{ return {value}; }}\n");
        }
        at += bits;
    }
}

fn structure(out: &mut String, name: &str, fields: &[&str]) {
    let upper = name.to_uppercase();
    *out += &format!("struct {name} {{ uint {}; }};\n", fields.join(", "));
    *out += &format!("const uint {upper}_WORDS = {}u;\n", fields.len());
    *out += &format!("{name} load_{name}(uint word) {{\n  {name} r; uvec4 q;\n");
    for (i, field) in fields.iter().enumerate() {
        if i % 4 == 0 {
            *out += &format!("  q = list4[(word >> 2) + {}u];\n", i / 4);
        }
        *out += &format!("  r.{field} = q[{}];\n", i % 4);
    }
    *out += "  return r;\n}\n";
    for (i, field) in fields.iter().enumerate() {
        *out += &format!("const uint {upper}_{}_AT = {i}u;\n", field.to_uppercase());
    }
}

/// The GLSL declarations. They read staging memory as `uvec4 list4[]`.
pub fn glsl() -> String {
    let mut out = String::new();
    constants_glsl(&mut out);
    words_glsl(&mut out);
    records_glsl(&mut out);
    out
}
