//! Writes dumps that each lean on one path of the renderer, for `tessera bench`.
//!
//! `stress FOLDER [NAME]...` writes `NAME-x1.gs.zst` at about a demanding game's size, and
//! `NAME-x10.gs.zst` with ten times the work in a frame.

mod canvas;
mod scenes;

use std::error::Error;
use std::path::PathBuf;

use tessera_dump::Writer;

use crate::canvas::Canvas;

const FRAMES: u32 = 2;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: stress FOLDER [NAME]...")?);
    let names: Vec<_> = arguments.collect();
    if let Some(name) = names.iter().find(|name| scenes::ALL.iter().all(|scene| *name != scene.0)) {
        return Err(format!("there is no scene {name:?}").into());
    }
    std::fs::create_dir_all(&folder)?;
    for &(name, scene) in scenes::ALL {
        for size in [1, 10] {
            if names.is_empty() || names.iter().any(|wanted| wanted == name) {
                let path = folder.join(format!("{name}-x{size}.gs.zst"));
                let mut canvas = Canvas::new(Writer::create(&path, &canvas::start())?);
                for _ in 0..FRAMES {
                    canvas.begin_frame();
                    scene(&mut canvas, size)?;
                    canvas.end_frame()?;
                }
                canvas.writer.finish()?;
                println!("{}", path.display());
            }
        }
    }
    Ok(())
}
