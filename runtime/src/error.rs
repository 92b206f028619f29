//! Run-time errors, in PGI's layout.

use crate::place::{Name, Place};
use crate::process::callers::{Frame, Stack};
use crate::settings::settings;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// The specification's `acc_error_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Other = 1,
    Execution = 3,
    DeviceInit = 4,
    DeviceUnavailable = 6,
    DeviceTypeUnavailable = 7,
    InvalidArgument = 8,
    InvalidAsync = 9,
    InvalidDataSection = 10,
    InvalidNullPointer = 11,
    NotPresent = 12,
    OutOfMemory = 13,
    PartlyPresent = 14,
    Present = 15,
}

pub struct Error(Box<Details>);

struct Details {
    code: Code,
    headline: String,
    place: Option<Place>,
    /// The first is the function that holds the directive or the call.
    callers: Vec<Frame>,
    notes: Vec<String>,
    /// The exit status, if this is no fault but a kernel's wish to end the program.
    stop_status: Option<i64>,
}

impl Error {
    #[cold]
    pub fn new(code: Code, headline: impl Into<String>) -> Error {
        let (place, callers, notes, stop_status) = Default::default();
        Error(Box::new(Details { code, headline: headline.into(), place, callers, notes, stop_status }))
    }

    /// The stop that has this number in the unit of `kernel`. No stop has the number 0.
    pub fn stop(kernel: Place, number: u32) -> Option<Error> {
        let unit = kernel.unit().filter(|unit| (1..=unit.stop_count).contains(&number.into()))?;
        // SAFETY: the unit has that many.
        let stop = unsafe { &*unit.stops.add(number as usize - 1) };
        Some(Error::stop_at(Place(&stop.site), Name(stop.message), stop.status))
    }

    pub fn stop_at(place: Place, message: Name, status: i64) -> Error {
        let mut error = Error::new(Code::Execution, message.text()).at(place);
        error.0.stop_status = Some(status);
        error
    }

    pub fn note(mut self, note: impl Into<String>) -> Error {
        self.0.notes.push(note.into());
        self
    }

    /// Places the error, unless it has a more exact place already.
    pub fn at(mut self, place: Place) -> Error {
        self.0.place.get_or_insert(place);
        self
    }

    /// Adds the calls that led here, where the place alone does not show whose mistake it is.
    pub fn with_callers(mut self) -> Error {
        if matches!(self.0.code, Code::NotPresent | Code::PartlyPresent) || self.0.place.is_some_and(Place::is_routine)
        {
            self.0.callers = Stack::capture().callers();
        }
        self
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The place and the exit status, if this is no fault but the program's own wish to end.
    pub fn as_stop(&self) -> Option<(Place, i64)> {
        self.0.place.zip(self.0.stop_status)
    }

    pub fn text(&self, severity: &str) -> String {
        let mut text = format!("{severity}: {}\n", self.0.headline);
        match self.0.place {
            Some(place) if place.is_routine() => {
                text += &match self.0.callers.first() {
                    Some(own @ Frame { line: Some((file, line)), .. }) => {
                        format!(" file:{file} {} line:{line} in {place}", own.name())
                    }
                    Some(own) => format!(" in {place} from {own}"),
                    None => format!(" in {place}"),
                }
            }
            Some(place) => text += &format!(" file:{} {} line:{}", place.file(), place.function(), place.line()),
            None => text.truncate(text.len() - 1),
        }
        text += &settings().rank.map(|rank| format!(" rank:{rank}")).unwrap_or_default();
        text.push('\n');
        // gcc may inline the code that it was given for a directive, which is then a frame at the directive's own line.
        let is_directive = |frame: &&Frame| {
            let own = self.0.place.filter(|place| place.function() == frame.name()).map(Place::line);
            own.is_some() && own == frame.line.as_ref().map(|(_, line)| *line)
        };
        let callers = self.0.callers.iter().skip(1).skip_while(is_directive);
        text.extend(callers.map(|caller| format!(" called from {caller}\n")));
        let shown = usize::from(!self.0.place.is_some_and(Place::is_routine));
        if self.0.callers.get(shown).is_some_and(|caller| caller.line.is_none()) {
            text += " Build with -g to see the lines of calls.\n";
        }
        text.extend(self.0.notes.iter().map(|note| format!(" {note}\n")));
        text
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0.headline)
    }
}

impl std::fmt::Debug for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text("error"))
    }
}
