//! The one table of options, which gives the core options, `--set`, the C API and the manual.

use crate::sampling::Sampling;

/// A heading in a menu.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Category {
    pub key: &'static str,
    pub label: &'static str,
    pub help: &'static str,
}

const RENDERING: Category =
    Category { key: "rendering", label: "Rendering", help: "Super-sampling and resolution." };
const DISPLAY: Category = Category {
    key: "display",
    label: "Display",
    help: "Deinterlacing, borders, aspect ratio and the upscaler.",
};
const CHANGES: Category = Category {
    key: "changes",
    label: "Changes to Drawing",
    help: "Departures from the console, which the game can see.",
};

pub const CATEGORIES: &[Category] = &[RENDERING, DISPLAY, CHANGES];

/// One of an option's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// What files and commands hold; it never changes.
    pub name: &'static str,
    /// What a menu shows.
    pub label: &'static str,
}

/// A row of [`TABLE`].
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub key: &'static str,
    pub category: Category,
    pub label: &'static str,
    pub help: &'static str,
    pub values: &'static [Value],
    /// The name of the default value.
    pub default: &'static str,
    /// Whether the option has any effect beside the others. A menu hides it when it has none.
    pub visible: fn(&Options) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deinterlace {
    Automatic,
    Off,
    Weave,
    Bob,
    Blend,
    Adaptive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Automatic,
    FourByThree,
    SixteenByNine,
    SquarePixels,
}

/// Declares [`TABLE`], and for each option a method that gives its value's meaning.
macro_rules! options {
    ($($name:ident: $kind:ty {
        $category:ident, $label:literal, $help:literal,
        default $default:literal of [$($value:literal $value_label:literal => $meaning:expr),* $(,)?]
        $(, visible $visible:expr)? $(,)?
    })*) => {
        #[allow(non_camel_case_types, reason = "the variants are named after the methods")]
        enum Row { $($name),* }

        /// Every option, in menu order.
        pub const TABLE: &[Declaration] = &[$(Declaration {
            key: concat!("tessera_", stringify!($name)),
            category: $category,
            label: $label,
            help: $help,
            values: &[$(Value { name: $value, label: $value_label }),*],
            default: $default,
            visible: options!(@visible $($visible)?),
        }),*];

        impl Options {$(
            #[doc = $help]
            pub const fn $name(&self) -> $kind {
                [$($meaning),*][self.choices[Row::$name as usize] as usize]
            }
        )*}
    };
    (@visible) => { |_| true };
    (@visible $rule:expr) => { $rule };
}

options! {
    ssaa: u32 {
        RENDERING, "Super-Sampling",
        "Samples drawn for each native pixel. More give smoother edges and steadier textures, and \
         take more GPU time. What the game sees never changes.",
        default "4x" of [
            "1x" "1x (Off)" => 1, "2x" "2x" => 2, "4x" "4x" => 4, "8x" "8x" => 8, "16x" "16x" => 16,
        ],
        visible |options| options.scale() < 4,
    }
    scale: u32 {
        RENDERING, "Output Scale",
        "Size of the picture, built from the samples. 2x raises super-sampling to at least 4x, and \
         4x to 16x; spare samples smooth edges. 2D art keeps its pixels.",
        default "1x" of ["1x" "1x (Native)" => 1, "2x" "2x" => 2, "4x" "4x" => 4],
    }
    shading: bool {
        RENDERING, "Sample Shading",
        "Adaptive shades a pixel once where its samples would look alike. Shading every sample is \
         slower. Edges, depth and blending are per sample either way.",
        default "adaptive" of ["adaptive" "Adaptive" => false, "every_sample" "Every Sample" => true],
        visible |options| options.sampling().samples() > 1,
    }
    deinterlace: Deinterlace {
        DISPLAY, "Deinterlacing",
        "Automatic shows whole frames where the buffer or the samples hold them, and is \
         motion-adaptive elsewhere. Off shows the buffer as it is. Weave interleaves two fields, \
         Bob shows one, Blend averages two, and Motion-Adaptive weaves what is still and bobs what \
         moves.",
        default "auto" of [
            "auto" "Automatic" => Deinterlace::Automatic,
            "off" "Off" => Deinterlace::Off,
            "weave" "Weave" => Deinterlace::Weave,
            "bob" "Bob" => Deinterlace::Bob,
            "blend" "Blend" => Deinterlace::Blend,
            "adaptive" "Motion-Adaptive" => Deinterlace::Adaptive,
        ],
    }
    anti_blur: bool {
        DISPLAY, "Anti-Blur",
        "Removes the blur that games add against flicker by showing a picture twice, a line apart.",
        default "on" of ["off" "Off" => false, "on" "On" => true],
    }
    overscan: bool {
        DISPLAY, "Show Overscan",
        "Shows the whole NTSC or PAL picture, with the border that a television hides.",
        default "off" of ["off" "Off" => false, "on" "On" => true],
    }
    screen_offsets: bool {
        DISPLAY, "Screen Offsets",
        "Places the picture where the game puts it on the screen, so that screen shakes and \
         position settings work. The picture may then have uneven borders.",
        default "off" of ["off" "Off" => false, "on" "On" => true],
    }
    aspect: Aspect {
        DISPLAY, "Aspect Ratio",
        "Automatic is the shape that a television gives the picture: 4:3 for a full screen, or 16:9 \
         in 720p and 1080i. Choose 16:9 for a game's widescreen setting.",
        default "auto" of [
            "auto" "Automatic" => Aspect::Automatic,
            "4:3" "4:3" => Aspect::FourByThree,
            "16:9" "16:9" => Aspect::SixteenByNine,
            "square" "Square Pixels" => Aspect::SquarePixels,
        ],
    }
    upscaler: u32 {
        DISPLAY, "Upscaler",
        "Enlarges the finished picture along its edges and then sharpens it, in the manner of \
         FSR 1. It costs less than output scale and smooths 2D art too, but adds no detail. \
         Together they enlarge at most four times.",
        default "off" of ["off" "Off" => 1, "2x" "2x" => 2, "3x" "3x" => 3, "4x" "4x" => 4],
        visible |options| options.scale() < 4,
    }
    sharpness: u32 {
        DISPLAY, "Upscaler Sharpness",
        "How much the upscaler sharpens. It holds back where contrast is already high.",
        default "50" of [
            "0" "0% (Off)" => 0, "25" "25%" => 25, "50" "50%" => 50, "75" "75%" => 75,
            "100" "100%" => 100,
        ],
        visible |options| options.upscaler() > 1 && options.scale() < 4,
    }
    no_mipmaps: bool {
        CHANGES, "Disable Mipmaps",
        "Always samples a texture's largest level, which is sharper in the distance. This alters \
         what the game sees, and breaks games that keep other pictures in the smaller levels.",
        default "off" of ["off" "Off" => false, "on" "On" => true],
    }
    no_dither: bool {
        CHANGES, "Disable Dithering",
        "Draws to 16-bit buffers without the dither pattern, which leaves bands in its place. This \
         alters what the game sees.",
        default "off" of ["off" "Off" => false, "on" "On" => true],
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("there is no option {0:?}; the options are {keys}", keys = list(TABLE, |o| o.key))]
    UnknownKey(String),
    #[error("{key} cannot be {value:?}; its values are {}", list(values, |v| v.name))]
    UnknownValue { key: &'static str, value: String, values: &'static [Value] },
}

fn list<T>(items: &[T], name: fn(&T) -> &'static str) -> String {
    items.iter().map(name).collect::<Vec<_>>().join(", ")
}

/// A value for every option.
///
/// ```
/// let mut options = tessera_model::options::Options::default();
/// options.set("tessera_scale", "4x")?;
/// assert_eq!(options.sampling().samples(), 16);
/// # Ok::<(), tessera_model::options::OptionError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Options {
    choices: [u8; TABLE.len()],
}

impl Default for Options {
    fn default() -> Self {
        let mut options = Self { choices: [0; TABLE.len()] };
        for option in TABLE {
            options.set(option.key, option.default).expect("a default is among the values");
        }
        options
    }
}

impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Options {
    /// Sets an option by name. Letter case is free, and the key's `tessera_` may be left out.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        let row = Self::row(key)?;
        let Declaration { key, values, .. } = TABLE[row];
        let choice = values.iter().position(|v| v.name.eq_ignore_ascii_case(value.trim()));
        let unknown = || OptionError::UnknownValue { key, value: value.into(), values };
        self.choices[row] = choice.ok_or_else(unknown)? as u8;
        Ok(())
    }

    /// A copy with one option set.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self, OptionError> {
        self.set(key, value).map(|()| self)
    }

    /// The name of an option's value.
    pub fn get(&self, key: &str) -> Result<&'static str, OptionError> {
        Self::row(key).map(|row| TABLE[row].values[self.choices[row] as usize].name)
    }

    /// Every key with the name of its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        TABLE.iter().zip(self.choices).map(|(o, choice)| (o.key, o.values[choice as usize].name))
    }

    fn row(key: &str) -> Result<usize, OptionError> {
        let is = |name: &str| name.eq_ignore_ascii_case(key.trim());
        let row = TABLE.iter().position(|o| is(o.key) || is(&o.key["tessera_".len()..]));
        row.ok_or_else(|| OptionError::UnknownKey(key.into()))
    }

    /// What the rendering options come to together.
    pub fn sampling(&self) -> Sampling {
        let mut sampling = Sampling::new(self.ssaa(), self.scale());
        sampling.shade_every_sample = self.shading();
        sampling
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_can_be_set_and_read_back() {
        let mut options = Options::default();
        assert_eq!((options.sampling().samples(), options.scale()), (4, 1));
        for option in TABLE {
            for value in option.values {
                options.set(&option.key.to_uppercase(), value.name).unwrap();
                assert_eq!(options.get(option.key), Ok(value.name));
            }
        }
    }

    #[test]
    fn a_mistake_names_the_choices_and_changes_nothing() {
        let mut options = Options::default();
        let message = options.set("ssaa", "3x\n").unwrap_err().to_string();
        assert_eq!(message, r#"tessera_ssaa cannot be "3x\n"; its values are 1x, 2x, 4x, 8x, 16x"#);
        let message = options.set("msaa", "4x").unwrap_err().to_string();
        assert!(
            message.starts_with(r#"there is no option "msaa"; the options are tessera_ssaa, "#)
        );
        assert_eq!(options, Options::default());
    }
}
