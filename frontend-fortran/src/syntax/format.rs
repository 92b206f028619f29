//! Formats, as far as a device can follow them.

const MOST_EDITS: usize = 4096;
const MOST_LEVELS: u32 = 8;

#[derive(Default)]
pub struct Format {
    /// With repeats written out.
    pub edits: Vec<Edit>,
    /// The edit at which it starts again while values are left: that of the last outermost group, or the first.
    pub reversion: usize,
    /// Whether that group is `*(...)`, which starts again on the same line.
    pub is_unlimited: bool,
}

#[derive(Clone)]
pub enum Edit {
    Text(Vec<u8>),
    Data(Field),
    /// The `k` of `kp`.
    Scale(i32),
    Colon,
}

#[derive(Clone)]
pub struct Field {
    /// In lower case. `es` is `e`.
    pub letter: u8,
    pub width: Option<usize>,
    pub digits: Option<usize>,
}

struct Reader<'a> {
    rest: &'a [u8],
}

impl Format {
    /// Nothing if it has an edit that is not known here.
    pub fn parse(text: &[u8]) -> Option<Format> {
        let mut reader = Reader { rest: text };
        reader.take(b'(').then(|| reader.group(0))?
    }
}

impl Reader<'_> {
    /// { [repeat] item [`,`] } `)`
    fn group(&mut self, level: u32) -> Option<Format> {
        let mut format = Format::default();
        while !self.take(b')') {
            format.is_unlimited |= self.take(b'*');
            let mut count = self.number().unwrap_or(1);
            let item = match self.next()? {
                b',' => continue,
                b'(' if level < MOST_LEVELS => {
                    format.reversion = format.edits.len();
                    self.group(level + 1)?.edits
                }
                b'p' => vec![Edit::Scale(std::mem::replace(&mut count, 1) as i32)],
                first => vec![self.edit(first)?],
            };
            if format.edits.len() + item.len() * count > MOST_EDITS {
                return None;
            }
            format.edits.extend(std::iter::repeat_n(item, count).flatten());
        }
        Some(format)
    }

    fn edit(&mut self, first: u8) -> Option<Edit> {
        Some(match first {
            b'x' => Edit::Text(b" ".to_vec()),
            b'/' => Edit::Text(b"\n".to_vec()),
            b':' => Edit::Colon,
            b'\'' | b'"' => Edit::Text(self.string(first)?),
            b'a' | b'i' | b'l' | b'f' | b'e' | b'd' | b'g' => Edit::Data(self.field(first)),
            _ => return None,
        })
    }

    /// [`s`] [width] [`.` digits [`e` digits]]. C chooses the exponent's width.
    fn field(&mut self, letter: u8) -> Field {
        self.take(b's');
        let width = self.number();
        let digits = self.take(b'.').then(|| self.number()).flatten();
        if matches!(letter, b'e' | b'g') && self.take(b'e') {
            self.number();
        }
        Field { letter, width, digits }
    }

    fn string(&mut self, quote: u8) -> Option<Vec<u8>> {
        let end = self.rest.iter().position(|&byte| byte == quote)?;
        let is_doubled = self.rest.get(end + 1) == Some(&quote);
        let text = self.rest[..end + usize::from(is_doubled)].to_vec();
        self.rest = &self.rest[end + 1..];
        Some(text)
    }

    fn number(&mut self) -> Option<usize> {
        let rest = self.rest.trim_ascii_start();
        let digits;
        (digits, self.rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count().min(4));
        str::from_utf8(digits).ok()?.parse().ok()
    }

    /// The next character that is not blank, in lower case.
    fn next(&mut self) -> Option<u8> {
        let first;
        (first, self.rest) = self.rest.trim_ascii_start().split_first()?;
        Some(first.to_ascii_lowercase())
    }

    fn take(&mut self, wanted: u8) -> bool {
        let mut ahead = Reader { rest: self.rest };
        let is_there = ahead.next() == Some(wanted);
        if is_there {
            self.rest = ahead.rest;
        }
        is_there
    }
}
