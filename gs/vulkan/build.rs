//! Compiles every `shaders/NAME.comp` to `OUT_DIR/NAME.spv`.
//!
//! A line `// variant: MACRO` in a shader also builds `NAME.MACRO.spv`, with that macro defined.
//! Code above the Vulkan floor needs this, as a module's capabilities cannot be specialised away.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{
    Compiler, CompilerOptions, Shader, ShaderInput, ShaderMessage, ShaderSource, ShaderStage,
    SourceLanguage, SpirvVersion, Target, VulkanVersion,
};

const SHADERS: &str = "../../shaders";
const INCLUDES: &str = "#extension GL_GOOGLE_include_directive : require";

/// Includes that are written from Rust declarations, so that both languages share one source.
fn generated(name: &str) -> Option<String> {
    match name {
        "layout.glsl" => Some(tessera_model::work::glsl()),
        "crtc_layout.glsl" => Some(tessera_model::crtc::parameters::glsl()),
        _ => None,
    }
}

struct Includes;

impl IncludeHandler for Includes {
    fn include(&mut self, _: IncludeType, name: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let stored = || fs::read_to_string(Path::new(SHADERS).join(name)).ok();
        Some(IncludeResult { name: name.into(), data: generated(name).or_else(stored)? })
    }
}

fn compile(text: &str, variant: Option<&str>) -> Result<Vec<u8>, Box<dyn Error>> {
    let compiler = Compiler::acquire().ok_or("glslang did not start")?;
    let options = CompilerOptions {
        source_language: SourceLanguage::GLSL,
        target: Target::Vulkan {
            version: VulkanVersion::Vulkan1_1,
            spirv_version: SpirvVersion::SPIRV1_3,
        },
        version_profile: None,
        messages: ShaderMessage::DEFAULT,
    };
    let (version, body) = text.split_once('\n').ok_or("the first line must be #version")?;
    let define = variant.map(|name| format!("#define {name} 1\n")).unwrap_or_default();
    let source = ShaderSource::from(format!("{version}\n{INCLUDES}\n{define}#line 2\n{body}"));
    let mut includes = Includes;
    let input = ShaderInput::new(
        &source,
        ShaderStage::Compute,
        &options,
        None::<&[(&str, _)]>,
        Some(&mut includes),
    )?;
    let words = Shader::new(compiler, input).parse()?.compile()?;
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SHADERS}");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    for entry in fs::read_dir(SHADERS)? {
        let path = entry?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(stem) = file.strip_suffix(".comp") else { continue };
        let text = fs::read_to_string(&path)?;
        let variants = text.lines().filter_map(|line| line.strip_prefix("// variant:"));
        for variant in [None].into_iter().chain(variants.map(|name| Some(name.trim()))) {
            let name = variant.map_or(stem.into(), |variant| format!("{stem}.{variant}"));
            match compile(&text, variant) {
                Ok(spirv) => fs::write(out.join(format!("{name}.spv")), spirv)?,
                Err(error) => {
                    // glslang calls the main file "0".
                    let log = error.to_string().replace(": 0:", &format!(": {file}:"));
                    for line in log.lines().filter(|line| !line.trim().is_empty()) {
                        println!("cargo::error={name}: {line}");
                    }
                }
            }
        }
    }
    Ok(())
}
