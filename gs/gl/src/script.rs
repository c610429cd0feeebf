//! Commands as text: a GL-like call a line.

use std::io::{BufRead, BufReader, Read};

use crate::command::{Command, Field, Gl, Kind, Opcode, Spec, TABLE, submit_operands};
use crate::player::{PlayError, Source};

/// The longest line of a script.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// Reads a script a line at a time.
pub(crate) struct Script<R> {
    input: BufReader<R>,
    bytes: Vec<u8>,
    line: u64,
}

impl<R: Read> Script<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::new(input), bytes: Vec::new(), line: 0 }
    }

    fn parse(&self, commands: &mut Vec<Command>) -> Result<(), String> {
        if self.bytes.len() > MAX_LINE_BYTES {
            return Err(format!("the line is longer than {MAX_LINE_BYTES} bytes"));
        }
        if self.bytes.contains(&0) {
            return Err("this is not UTF-8 text: it is UTF-16 or a binary file".into());
        }
        let text = String::from_utf8_lossy(&self.bytes);
        text.trim_start_matches('\u{FEFF}').split('\r').try_for_each(|line| parse(line, commands))
    }
}

impl<R: Read> Source for Script<R> {
    fn next(&mut self, commands: &mut Vec<Command>) -> Result<Option<u64>, PlayError> {
        self.bytes.clear();
        let mut line = (&mut self.input).take(MAX_LINE_BYTES as u64 + 1);
        if line.read_until(b'\n', &mut self.bytes)? == 0 {
            return Ok(None);
        }
        self.line += 1;
        self.parse(commands).map_err(|reason| PlayError::Syntax { line: self.line, reason })?;
        Ok(Some(self.line))
    }
}

/// Submits the calls on one line of a script, or says what is wrong with it.
pub fn parse(line: &str, gl: &mut impl Gl) -> Result<(), String> {
    let code = line.split('#').next().and_then(|code| code.split("//").next()).unwrap_or("");
    for call in code.split(';') {
        let separator = |c: char| c.is_whitespace() || "(),{}".contains(c);
        let words: Vec<_> = call.split(separator).filter(|word| !word.is_empty()).collect();
        if let Some((name, arguments)) = words.split_first() {
            parse_call(name, arguments, gl)?;
        }
    }
    Ok(())
}

fn parse_call(name: &str, words: &[&str], gl: &mut impl Gl) -> Result<(), String> {
    // Several commands can share a function; the one that matches most words explains a failure.
    let mut best: Option<(usize, Vec<String>)> = None;
    for spec in TABLE {
        let Some(suffix) = Suffix::of(name, spec) else { continue };
        let mut arguments = Arguments { words, used: 0, numbers: 0, suffix };
        let Err(expected) = arguments.submit(spec, gl) else { return Ok(()) };
        match &mut best {
            Some((used, _)) if *used > arguments.used => {}
            Some((used, all)) if *used == arguments.used => all.push(expected),
            _ => best = Some((arguments.used, vec![expected])),
        }
    }
    let (used, mut expected) = best.ok_or_else(|| format!("unknown call {}", quote(name)))?;
    expected.dedup();
    let found = words.get(used).map_or("nothing".into(), |word| quote(word));
    Err(format!("{name}: expected {}, found {found}", expected.join(" or ")))
}

fn quote(word: &str) -> String {
    format!("{:?}", word.chars().take(40).collect::<String>())
}

fn strip_prefix<'a>(word: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = word.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

fn is_name(word: &str, name: &str) -> bool {
    strip_prefix(word, "GL_").unwrap_or(word).eq_ignore_ascii_case(name)
}

/// What follows a function's name, as the `3ub` of `glColor3ub`.
#[derive(Clone, Copy)]
struct Suffix {
    /// How many numbers the call takes.
    count: Option<usize>,
    /// The number that stands for 1.
    unit: f32,
}

impl Suffix {
    /// The suffix, if `name` is a spelling of the command's function.
    fn of(name: &str, spec: &Spec) -> Option<Self> {
        let function = spec.text.split(' ').next()?;
        let rest = ["gl", "glu", "glut", ""]
            .iter()
            .find_map(|prefix| strip_prefix(strip_prefix(name, prefix)?, function))?;
        let count = rest.chars().next().and_then(|c| c.to_digit(10)).map(|n| n as usize);
        let letters = rest[usize::from(count.is_some())..].to_ascii_lowercase();
        let color = matches!(spec.opcode, Opcode::Color | Opcode::SecondaryColor);
        let unit = match letters.strip_suffix('v').unwrap_or(&letters) {
            "" | "f" | "d" => 1.0,
            "i" | "s" if !color => 1.0,
            "ub" if color => 255.0,
            _ => return None,
        };
        Some(Self { count, unit })
    }
}

/// A call's arguments. Its errors say what was expected at word `used`.
struct Arguments<'a> {
    words: &'a [&'a str],
    used: usize,
    numbers: usize,
    suffix: Suffix,
}

impl Arguments<'_> {
    fn submit(&mut self, spec: &Spec, gl: &mut impl Gl) -> Result<(), String> {
        if spec.opcode == Opcode::Pixels {
            let pixels = self.words.iter().map(|_| self.field(&spec.data[0]).map(u32::to_le_bytes));
            gl.image(&pixels.collect::<Result<Vec<_>, _>>()?);
            return Ok(());
        }
        let mut fields = spec.control.iter().chain(spec.data);
        let mut values = Vec::new();
        for fixed in spec.text.split(' ').skip(1) {
            if fixed == "_" {
                values.extend(fields.next().map(|field| self.field(field)).transpose()?);
            } else {
                self.take(|word| is_name(word, fixed).then_some(0)).ok_or(format!("GL_{fixed}"))?;
            }
        }
        for field in fields {
            values.push(self.field(field)?);
        }
        let operand = Field { name: "an operand", kind: Kind::Float, default: None };
        let operands = (0..spec.operands).map(|_| self.field(&operand).map(f32::from_bits));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        if self.used < self.words.len() {
            return Err("no more arguments".into());
        }
        if let Some(count) = self.suffix.count.filter(|&count| count != self.numbers) {
            return Err(format!("{count} numbers"));
        }
        let (control, data) = values.split_at(spec.control.len());
        let control: Vec<_> = spec.control.iter().zip(control).map(|(f, &v)| (f.kind, v)).collect();
        if control.iter().any(|&(_, value)| value > 255) {
            self.used = 0;
            return Err("a number below 256".into());
        }
        submit_operands(gl, &operands);
        gl.submit(Command::pack(spec.opcode, &control, data));
        Ok(())
    }

    fn take(&mut self, parse: impl Fn(&str) -> Option<u32>) -> Option<u32> {
        let value = parse(self.words.get(self.used)?)?;
        self.used += 1;
        Some(value)
    }

    fn field(&mut self, field: &Field) -> Result<u32, String> {
        if let Some(default) = field.default.filter(|_| self.used == self.words.len()) {
            return Ok(default.to_bits());
        }
        self.value(field.kind).ok_or_else(|| {
            let what = match field.kind {
                Kind::Float => "a number".into(),
                Kind::Integer => "a whole number".into(),
                Kind::Unsigned => "a whole number, not negative".into(),
                Kind::Boolean => "GL_TRUE or GL_FALSE".into(),
                Kind::Pixel => return "a pixel (0xRRGGBB or 0xRRGGBBAA)".into(),
                Kind::Name(names) | Kind::Mask(names) => format!("GL_{}", names.join(", GL_")),
            };
            format!("{} ({what})", field.name)
        })
    }

    fn value(&mut self, kind: Kind) -> Option<u32> {
        let index = |names: &[&str], word: &str| {
            names.iter().position(|name| is_name(word, name)).map(|index| index as u32)
        };
        match kind {
            Kind::Float => {
                let unit = self.suffix.unit;
                let value = self.take(|word| {
                    let plain = || word.strip_suffix(['f', 'F'])?.parse().ok();
                    word.parse::<f32>().ok().or_else(plain).map(|value| (value / unit).to_bits())
                })?;
                self.numbers += 1;
                Some(value)
            }
            Kind::Integer => self.take(|word| word.parse().ok().map(i32::cast_unsigned)),
            Kind::Unsigned => self.take(|word| word.parse().ok()),
            Kind::Boolean => self.take(|word| Some(index(&["FALSE", "TRUE", "0", "1"], word)? % 2)),
            Kind::Pixel => self.take(|word| {
                let digits = strip_prefix(word, "0x").filter(|digits| !digits.starts_with('+'))?;
                let value = u32::from_str_radix(digits, 16).ok()?;
                match digits.len() {
                    6 => Some((value << 8 | 0xFF).swap_bytes()),
                    8 => Some(value.swap_bytes()),
                    _ => None,
                }
            }),
            Kind::Name(names) => self.take(|word| index(names, word)),
            Kind::Mask(names) => {
                let bits = |word: &str| {
                    let mut parts = word.split('|').filter(|part| !part.is_empty());
                    parts.try_fold(0, |bits, part| Some(bits | 1 << index(names, part)?))
                };
                std::iter::from_fn(|| self.take(bits)).reduce(|all, bits| all | bits)
            }
        }
    }
}
