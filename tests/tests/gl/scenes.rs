//! A scene for each stage of the pipeline.

use std::f32::consts::TAU;

use tessera_gl::*;

use crate::compare::check;

type Calls = Vec<Command>;

fn run(gl: &mut Calls, script: &str) {
    script.lines().for_each(|line| script::parse(line, gl).unwrap());
}

macro_rules! scenes {
    ($(fn $name:ident($gl:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            let $gl = &mut Calls::new();
            run($gl, "ClearColor 0.25 0.3 0.35; Clear COLOR_BUFFER_BIT | DEPTH_BUFFER_BIT");
            $body
            check(stringify!($name), $gl);
        }
    )*};
}

const CAMERA: &str =
    "MatrixMode PROJECTION; Frustum -0.4 0.4 -0.3 0.3 0.6 60; MatrixMode MODELVIEW";

/// Draws each item in a cell of its own.
fn grid<T>(
    gl: &mut Calls,
    [columns, rows]: [u32; 2],
    items: impl IntoIterator<Item = T>,
    mut draw: impl FnMut(&mut Calls, T),
) {
    let (width, height) = (WIDTH / columns, HEIGHT / rows);
    for (cell, item) in (0..).zip(items) {
        assert!(cell < columns * rows);
        gl.viewport(
            (cell % columns * width) as i32,
            (cell / columns * height) as i32,
            width,
            height,
        );
        gl.push_matrix();
        draw(gl, item);
        gl.pop_matrix();
    }
}

fn pairs<A: Copy, B: Copy>(first: &[A], second: &[B]) -> Vec<(A, B)> {
    first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b))).collect()
}

/// Gives vertex `index` a colour, an alpha and a secondary colour of its own.
fn tint(gl: &mut Calls, index: usize) {
    let wave = |rate: f32| 0.55 + 0.35 * (index as f32 * rate + rate).sin();
    gl.color4(wave(1.9), wave(2.7), wave(4.1), wave(5.3));
    gl.secondary_color(wave(0.7) / 3.0, 0.0, wave(3.1) / 3.0);
}

fn shape(gl: &mut Calls, primitive: Primitive, points: impl IntoIterator<Item = [f32; 3]>) {
    gl.begin(primitive);
    for (index, [x, y, z]) in points.into_iter().enumerate() {
        tint(gl, index);
        for (unit, scale) in Unit::ALL.iter().zip([1.0, 0.6, -0.8, 0.35, 0.5, -0.45]) {
            gl.multi_tex_coord(*unit, x * scale + 0.5, y * scale + 0.5, 0.0, 1.0);
        }
        gl.vertex3(x, y, z);
    }
    gl.end();
}

fn ring(count: usize, stride: usize) -> impl Iterator<Item = [f32; 3]> {
    (0..count).map(move |index| {
        let (y, x) = (0.3 + (index * stride) as f32 * TAU / count as f32).sin_cos();
        [0.9 * x, 0.9 * y, 0.0]
    })
}

/// A quad as triangles, since OpenGL leaves its diagonal open and Mesa uses both.
fn halves(corners: [[f32; 3]; 4]) -> [[f32; 3]; 6] {
    [0, 1, 2, 0, 2, 3].map(|corner| corners[corner])
}

fn square(gl: &mut Calls) {
    let corners = [[-0.9, -0.9, 0.0], [0.9, -0.9, 0.0], [0.9, 0.9, 0.0], [-0.9, 0.9, 0.0]];
    shape(gl, Primitive::TriangleFan, corners);
}

/// Two squares that pass through each other, within one `Begin`.
fn crossed(gl: &mut Calls) {
    let first = halves([[-0.9, -0.9, -0.5], [0.5, -0.9, 0.5], [0.5, 0.5, 0.6], [-0.9, 0.5, -0.4]]);
    let second = first.map(|[x, y, z]| [x + 0.4, y + 0.4, -z]);
    shape(gl, Primitive::Triangles, first.into_iter().chain(second));
}

/// Vertices that suit a primitive, and some left over.
fn sample(gl: &mut Calls, primitive: Primitive) {
    let zigzag = (0..11).map(|i| {
        [(i / 2) as f32 * 0.33 - 0.85 + (i % 2) as f32 * 0.1, 0.71 - (i % 2) as f32 * 1.37, 0.0]
    });
    match primitive {
        Primitive::TriangleStrip | Primitive::QuadStrip | Primitive::Triangles => {
            shape(gl, primitive, zigzag)
        }
        _ => shape(gl, primitive, ring(11, 1)),
    }
}

/// Part of a sphere, open so that both sides show; its normals are `length` long.
fn shell(gl: &mut Calls, length: f32) {
    for row in 0..12 {
        gl.begin(Primitive::TriangleStrip);
        for step in 0..80 {
            let (around, up) =
                ((step / 2) as f32 * 0.125 + 1.9, (row + 1 - step % 2) as f32 * 0.2 - 1.2);
            let [x, y, z] = [around.cos() * up.cos(), up.sin(), -around.sin() * up.cos()];
            gl.color3(0.5 + x / 2.0, 0.5 + y / 2.0, 0.6);
            gl.normal(x * length, y * length, z * length);
            gl.tex_coord2(around, up);
            gl.vertex3(x, y, z);
        }
        gl.end();
    }
}

/// Smooth waves that tile, different for each seed.
fn waves([width, height]: [u32; 2], seed: u32) -> Vec<Pixel> {
    let texel = |index: u32| {
        let (u, v) =
            ((index % width) as f32 / width as f32, (index / width) as f32 / height as f32);
        let wave = |a: f32, b: f32| {
            (140.0 + 110.0 * ((a * u + b * v) * TAU + seed as f32 * a).sin()) as u8
        };
        [wave(1.0, 2.0), wave(2.0, -1.0), wave(-1.0, 1.0), wave(1.0, 0.0)]
    };
    (0..width * height).map(texel).collect()
}

fn texture(gl: &mut Calls, name: u32, format: Format, size: [u32; 2]) {
    gl.enable(Capability::Texture2D);
    gl.bind_texture(name);
    gl.tex_image(0, format, size[0], size[1]);
    gl.image(&waves(size, name));
    gl.min_filter(Filter::Linear);
}

/// A plane that runs from behind the eye to beyond the far plane.
fn ground(gl: &mut Calls, repeats: f32) {
    gl.begin(Primitive::TriangleFan);
    for (index, [x, z]) in
        [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].into_iter().enumerate()
    {
        tint(gl, index);
        gl.tex_coord2(x * repeats + 1000.0, z * repeats);
        gl.vertex3(x * 80.0, -1.5, z * 80.0);
    }
    gl.end();
}

/// Six units with the functions in turn from `first`, over formats with and without alpha.
fn units(gl: &mut Calls, first: usize, count: usize) {
    const FUNCTIONS: [TexEnv; 6] = [
        TexEnv::Modulate,
        TexEnv::Add,
        TexEnv::Blend,
        TexEnv::Decal,
        TexEnv::Modulate,
        TexEnv::Replace,
    ];
    for (index, &unit) in Unit::ALL.iter().enumerate() {
        gl.active_texture(unit);
        texture(
            gl,
            1 + index as u32,
            if index % 2 == 0 { Format::Rgba } else { Format::Rgb },
            [32, 32],
        );
        gl.tex_env(FUNCTIONS[(first + index) % 6]);
        gl.tex_env_color(0.9, 0.2, 0.5, 1.0);
        if index >= count {
            gl.disable(Capability::Texture2D);
        }
    }
}

scenes! {
    fn matrices(gl) {
        let steps = [
            "Translate 0.2 -0.1 0; Scale 0.5 0.7 1",
            "Rotate 35 1 2 3; Scale 0.7 0.7 0.7",
            "Shear X 0.4 0.1; Scale 0.6 0.6 1",
            "Scale 0.6 0.6 0.6; Shear Y -0.5 0.3; Shear Z 0.4 0.2; Rotate 30 0 1 0",
            "LoadMatrix 0.5 0.2 0 0.3  -0.1 0.6 0 0  0 0 1 0  0.1 0 0 1",
            "Scale 0.8 0.5 1; MultMatrix 0 1 0 0  -1 0.2 0 0.2  0 0 1 0  0 0.1 0 1",
            "Ortho -2 1 -1 3 -1 4",
            "Frustum -1 0.5 -0.7 1 1 5; Translate 0 0 -2; Rotate 50 1 0 0",
            "Perspective 50 1.3 1 9; LookAt 1 1.5 2.5  0 0.1 0  0.1 1 0",
        ];
        grid(gl, [3, 3], steps, |gl, step| {
            run(gl, step);
            square(gl);
        });
    }

    fn primitives(gl) {
        gl.point_size(5.0);
        grid(gl, [5, 4], pairs(ShadeModel::ALL, &Primitive::ALL[..10]), |gl, (model, primitive)| {
            gl.shade_model(model);
            sample(gl, primitive);
        });
    }

    fn primitives_longer_than_a_batch(gl) {
        gl.point_size(3.0);
        gl.enable(Capability::CullFace);
        grid(gl, [4, 3], &Primitive::ALL[..10], |gl, &primitive| {
            let width = match primitive {
                Primitive::TriangleStrip | Primitive::QuadStrip => [0.5, 1.0, 0.5, 1.0],
                Primitive::Quads | Primitive::Triangles => [0.5, 1.0, 1.0, 0.5],
                _ => [1.0; 4],
            };
            let stride = if primitive == Primitive::Triangles { 17 } else { 1 };
            shape(gl, primitive, ring(203, stride).enumerate().map(|(i, point)| point.map(|x| x * width[i % 4])));
        });
    }

    fn polygon_modes_and_edge_flags(gl) {
        gl.point_size(4.0);
        let modes = [PolygonMode::Point, PolygonMode::Line];
        grid(gl, [4, 4], pairs(&modes, &Primitive::ALL[4..10]), |gl, (mode, primitive)| {
            gl.polygon_mode(Face::FrontAndBack, mode);
            // Mesa heeds the flags in strips and fans too, against the specification.
            let flagged = matches!(primitive, Primitive::Triangles | Primitive::Quads | Primitive::Polygon);
            let mut calls = Calls::new();
            sample(&mut calls, primitive);
            for (index, command) in calls.into_iter().enumerate() {
                gl.edge_flag(index % 5 != 2 || !flagged);
                gl.push(command);
            }
        });
    }

    fn culling(gl) {
        run(gl, "Enable CULL_FACE; PolygonMode BACK LINE; LineWidth 2");
        grid(gl, [3, 2], pairs(Winding::ALL, Face::ALL), |gl, (winding, face)| {
            gl.front_face(winding);
            gl.cull_face(face);
            gl.scale(0.5, 0.9, 1.0);
            for _ in 0..2 {
                gl.translate(1.0, 0.0, 0.0);
                sample(gl, Primitive::Polygon);
                run(gl, "Translate -1 0 0; Scale -1 1 1");
            }
        });
    }

    fn concave_polygons(gl) {
        grid(gl, [3, 2], [(5, 2), (7, 3), (8, 3), (9, 4), (12, 1), (30, 1)], |gl, (count, stride)| {
            run(gl, "Perspective 40 1 1 9; Translate 0 0 -3; Rotate 30 1 1 0");
            gl.begin(Primitive::ConcavePolygon);
            for (index, [x, y, _]) in ring(count, stride).enumerate() {
                let radius = if stride == 1 && index % 2 == 1 { 0.6 } else { 1.0 };
                gl.color3(0.5 + x * radius / 2.0, 0.5 + y * radius / 2.0, 0.7);
                gl.vertex2(x * radius, y * radius);
            }
            gl.end();
        });
    }

    fn clipping(gl) {
        run(gl, CAMERA);
        run(gl, "Enable DEPTH_TEST; Rotate 8 0.2 1 1; LineWidth 3");
        ground(gl, 1.0);
        for (&model, x) in ShadeModel::ALL.iter().zip([-1.0, 1.0]) {
            gl.shade_model(model);
            shape(gl, Primitive::Triangles, [[x, 0.0, -4.0], [x * 900.0, 200.0, -30.0], [x * 0.4, 0.5, 3.0]]);
            shape(gl, Primitive::LineStrip, [[x * 0.1, -0.4, 2.0], [x * 0.3, 0.2, -9.0], [x * 7.0, 25.0, -90.0]]);
        }
    }

    fn lighting(gl) {
        run(gl, CAMERA);
        run(gl, "Enable DEPTH_TEST; Enable LIGHTING; Enable LIGHT0; Translate 0 0 -2.6; Rotate 100 0.2 1 0
            Light LIGHT0 POSITION -1 1 0.5 0; Material FRONT SPECULAR 0.8 0.8 0.6; Material FRONT SHININESS 20
            Material BACK AMBIENT_AND_DIFFUSE 0.9 0.3 0.2; Material BACK EMISSION 0 0.1 0.2");
        let eight = (2..8).map(|n| format!(
            "Enable LIGHT{n}; Light LIGHT{n} POSITION -2 {} {} 1; Light LIGHT{n} DIFFUSE 0.0{n} 0.05 0.1;", n - 5, n % 3 - 1
        ));
        let steps = [
            "",
            "LightModel LIGHT_MODEL_TWO_SIDE TRUE",
            "Light LIGHT0 POSITION -4 2 1 2; Light LIGHT0 LINEAR_ATTENUATION 0.2; Light LIGHT0 AMBIENT 0.3 0 0",
            "LightModel LIGHT_MODEL_LOCAL_VIEWER TRUE; Light LIGHT0 QUADRATIC_ATTENUATION 0.1",
            "Enable LIGHT1; Light LIGHT1 POSITION -3 0 0 1; Light LIGHT1 SPOT_DIRECTION 1 0.1 0.2
             Light LIGHT1 SPOT_CUTOFF 15; Light LIGHT1 SPOT_EXPONENT 30; Light LIGHT1 DIFFUSE 0 0.8 0",
            &eight.collect::<String>(),
            "Enable NORMALIZE; Scale 1 0.5 1.2",
            "ColorMaterial FRONT DIFFUSE; Enable COLOR_MATERIAL",
            "Disable COLOR_MATERIAL; ShadeModel FLAT; LightModel LIGHT_MODEL_AMBIENT 0.5 0.2 0.6",
        ];
        grid(gl, [3, 3], steps, |gl, step| {
            run(gl, step);
            shell(gl, if step.contains("NORMALIZE") { 3.0 } else { 1.0 });
        });
    }

    fn materials_within_a_strip(gl) {
        run(gl, "Enable LIGHTING; Enable LIGHT0; Begin TRIANGLE_STRIP");
        for index in 0..9 {
            gl.material(Face::Front, MaterialColor::Diffuse, (index % 3) as f32 / 2.0, index as f32 / 9.0, 0.4, 1.0);
            gl.vertex2(index as f32 * 0.2 - 0.8, 0.7 - (index % 2) as f32 * 1.4);
        }
        gl.end();
    }

    fn separate_specular(gl) {
        run(gl, CAMERA);
        texture(gl, 1, Format::Rgba, [64, 64]);
        run(gl, "Enable DEPTH_TEST; Enable LIGHTING; Enable LIGHT0; Translate 0 0 -2.6; Rotate 160 0 1 0
            Material FRONT SPECULAR 0.9 0.7 0.4; Material FRONT SHININESS 8; Fog FOG_DENSITY 0.3; Fog FOG_COLOR 0.6 0.6 0.7");
        let steps = ["", "LightModel LIGHT_MODEL_COLOR_CONTROL SEPARATE_SPECULAR_COLOR", "Enable FOG",
            "Enable BLEND; BlendFunc SRC_ALPHA ONE_MINUS_SRC_ALPHA"];
        grid(gl, [2, 2], steps, |gl, step| {
            run(gl, step);
            shell(gl, 1.0);
        });
    }

    fn texture_functions(gl) {
        run(gl, "Enable BLEND; BlendFunc SRC_ALPHA ONE_MINUS_SRC_ALPHA; TexEnv TEXTURE_ENV TEXTURE_ENV_COLOR 0.9 0.4 0.1");
        let defined = |&(function, format): &_| function != TexEnv::Decal || matches!(format, Format::Rgb | Format::Rgba);
        grid(gl, [5, 5], pairs(TexEnv::ALL, Format::ALL).into_iter().filter(defined), |gl, (function, format)| {
            texture(gl, 1, format, [16, 32]);
            gl.tex_env(function);
            square(gl);
        });
    }

    fn six_units(gl) {
        run(gl, "Enable DEPTH_TEST; Enable COLOR_SUM");
        grid(gl, [4, 3], pairs(&[0, 1, 3, 5], &[2, 4, 6]), |gl, (first, count)| {
            units(gl, first, count);
            crossed(gl);
        });
    }

    fn six_units_blended(gl) {
        run(gl, "Enable BLEND; BlendFunc SRC_ALPHA ONE_MINUS_SRC_ALPHA; Enable FOG; Fog FOG_COLOR 1 1 0
            Fog FOG_DENSITY 0.3; MatrixMode PROJECTION; Ortho -1 1 -1 1 0 2; MatrixMode MODELVIEW; Translate 0 0 -1");
        grid(gl, [3, 2], pairs(&[0, 5], &[2, 3, 6]), |gl, (first, count)| {
            units(gl, first, count);
            crossed(gl);
        });
    }

    fn wrap_modes_and_texture_matrices(gl) {
        texture(gl, 1, Format::Rgb, [64, 16]);
        let wraps = [Wrap::Repeat, Wrap::ClampToEdge];
        let matrices = ["Scale 1.3 1.3 1", "Translate -40 3 0; Rotate 20 0 0 1; Scale 4 2 1",
            "LoadMatrix 1 0 0 0.3  0 1 0 0.2  0 0 1 0  0 0 0 1"];
        grid(gl, [4, 3], pairs(&matrices, &pairs(&wraps, &wraps)), |gl, (matrix, (s, t))| {
            run(gl, &format!("MatrixMode TEXTURE; LoadIdentity; {matrix}; MatrixMode MODELVIEW"));
            gl.wrap_s(s);
            gl.wrap_t(t);
            square(gl);
        });
    }

    fn mipmaps(gl) {
        run(gl, CAMERA);
        texture(gl, 1, Format::Rgb, [64, 64]);
        run(gl, "GenerateMipmap TEXTURE_2D; Rotate 30 1 0 0; Rotate 20 0 1 0");
        grid(gl, [3, 2], Filter::ALL, |gl, &filter| {
            gl.min_filter(filter);
            ground(gl, 25.0);
        });
    }

    fn levels_of_detail(gl) {
        run(gl, "Enable TEXTURE_2D; TexParameter TEXTURE_2D TEXTURE_MIN_FILTER LINEAR_MIPMAP_LINEAR");
        for level in 0..9 {
            let [width, height] = [256 >> level, (64 >> level).max(1)];
            gl.tex_image(level, Format::Rgb, width, height);
            gl.image(&vec![[250 - 25 * level as u8, 30 * level as u8, 128, 255]; (width * height) as usize]);
        }
        grid(gl, [4, 4], 0..16, |gl, step| {
            let scale = (step as f32 * 0.41 - 1.5).exp2();
            run(gl, &format!("MatrixMode TEXTURE; LoadIdentity; Scale {scale} {scale} 1; MatrixMode MODELVIEW"));
            square(gl);
        });
    }

    fn more_textures_than_memory_holds(gl) {
        for (name, size) in (1..).zip([[512, 512], [256, 512], [512, 256], [8, 512], [256, 256]]) {
            texture(gl, name, Format::Rgb, size);
        }
        gl.delete_texture(5);
        grid(gl, [4, 3], [1, 2, 3, 4, 1, 3, 2, 2, 5, 4, 1, 3], |gl, name| {
            gl.bind_texture(name);
            square(gl);
        });
    }

    fn depth_test(gl) {
        use Compare::*;
        run(gl, "ClearDepth 0.6; Clear DEPTH_BUFFER_BIT; Enable DEPTH_TEST");
        let settings = ["DepthMask FALSE", "DepthMask TRUE; DepthRange 0.9 0.2", "DepthRange 0 1"];
        grid(gl, [6, 3], pairs(&settings, &[Never, Less, Greater, Lequal, Always, Gequal]), |gl, (setting, compare)| {
            run(gl, setting);
            gl.depth_func(compare);
            crossed(gl);
        });
    }

    fn alpha_test_scissor_and_masks(gl) {
        run(gl, "Enable SCISSOR_TEST; Scissor -20 50 600 900; ColorMask TRUE FALSE TRUE TRUE
            ClearColor 0.5 1 0.1; Clear COLOR_BUFFER_BIT; Enable ALPHA_TEST; Enable TEXTURE_2D
            TexImage2D TEXTURE_2D 0 RGBA 2 2; Pixels 0xE0806020 0x80E06080 0x6080E0E0 0xC0C0C0FF
            TexParameter TEXTURE_2D TEXTURE_MIN_FILTER NEAREST; TexParameter TEXTURE_2D TEXTURE_MAG_FILTER NEAREST
            TexEnv TEXTURE_ENV TEXTURE_ENV_MODE REPLACE");
        grid(gl, [4, 4], pairs(&["Disable COLOR_SUM", "Enable COLOR_SUM"], Compare::ALL), |gl, (sum, compare)| {
            run(gl, sum);
            gl.alpha_func(compare, 128.0 / 255.0);
            square(gl);
        });
    }

    fn fog(gl) {
        run(gl, CAMERA);
        run(gl, "Enable FOG; Fog FOG_COLOR 0.8 0.8 0.9; Fog FOG_DENSITY 0.12; Fog FOG_START 3; Fog FOG_END 14");
        // Mesa takes the distance's absolute value at vertices, so none may be behind the eye.
        run(gl, "Rotate 15 1 0 0; Translate 0 0 -80");
        grid(gl, [3, 1], FogMode::ALL, |gl, &mode| {
            gl.fog_mode(mode);
            ground(gl, 1.0);
        });
    }

    fn every_blend_function_that_is_accepted(gl) {
        use Factor::*;
        let factors = [Zero, One, SrcAlpha, OneMinusSrcAlpha, ConstantAlpha, OneMinusConstantAlpha];
        let blend = |gl: &mut Calls, (equation, (source, destination))| {
            run(gl, "Enable BLEND; BlendColor 0 0 0 0.3");
            gl.blend_equation(equation);
            gl.blend_func(source, destination);
            crossed(gl);
        };
        let accepted = pairs(Equation::ALL, &pairs(&factors, &factors)).into_iter().filter(|&function| {
            let (mut calls, mut context) = (Calls::new(), Context::new(Discard::default()));
            blend(&mut calls, function);
            calls.into_iter().for_each(|command| context.submit(command));
            context.get_error().is_none()
        });
        let accepted: Vec<_> = accepted.collect();
        assert_eq!(accepted.iter().filter(|(equation, _)| *equation == Equation::Add).count(), 20);
        grid(gl, [8, 6], accepted, blend);
    }

    fn accumulation(gl) {
        run(gl, "ClearAccum 0.1 0 0.2; Clear ACCUM_BUFFER_BIT");
        for step in ["Accum ACCUM 0.3", "Accum ACCUM 0.4; Accum MULT 0.8", "Accum ADD 0.1; Accum ACCUM -0.1",
            "Enable SCISSOR_TEST; Scissor 100 60 300 200; Accum LOAD 0.3; Scissor 300 200 200 200; Accum MULT 0.5"]
        {
            run(gl, "Clear COLOR_BUFFER_BIT; Rotate 20 0 0 1");
            square(gl);
            run(gl, step);
        }
        run(gl, "Disable SCISSOR_TEST; Accum RETURN 1.25");
    }

    fn pixel_rectangles(gl) {
        square(gl);
        for step in [
            "WindowPos -10 20",
            "WindowPos 90 30; PixelZoom 3 2; PixelTransfer RED_SCALE 0.5; PixelTransfer BLUE_BIAS 0.3",
            "RasterPos 0.5 0.75; PixelZoom -2 -4; Enable BLEND; BlendFunc SRC_ALPHA ONE_MINUS_SRC_ALPHA",
            "RasterPos 1.5 0",
            "WindowPos 600 400; PixelZoom 1 1; PixelTransfer ALPHA_SCALE 0.5",
        ] {
            run(gl, step);
            gl.draw_pixels(77, 53);
            gl.image(&waves([77, 53], 1));
        }
        run(gl, "Disable BLEND; PixelTransfer GREEN_SCALE -1; PixelTransfer GREEN_BIAS 1
            WindowPos 130 70; CopyPixels 81 23 201 150; ReadPixels 33 17 301 203");
    }
}
