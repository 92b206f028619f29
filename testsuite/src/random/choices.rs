//! The generator's decisions, kept as a tree. Any tree gives a valid program, and zeros and short lists give
//! simple ones, so a failure is shrunk by editing its tree.

use fastrand::Rng;
use std::ops::RangeInclusive;

#[derive(Clone, Default)]
pub struct Decisions {
    numbers: Vec<u32>,
    parts: Vec<Decisions>,
    /// The parts are a list's items, of which there may be fewer.
    is_list: bool,
}

/// Draws decisions from a seed or replays them from a tree, and records them.
pub struct Choices {
    random: Option<Rng>,
    /// For each open part, what is to be replayed and what has been decided.
    open: Vec<(Decisions, Decisions)>,
}

impl Choices {
    pub fn seeded(seed: u64) -> Choices {
        Choices { random: Some(Rng::with_seed(seed)), open: vec![Default::default()] }
    }

    pub fn replayed(decisions: Decisions) -> Choices {
        Choices { random: None, open: vec![(decisions, Decisions::default())] }
    }

    pub fn finish(mut self) -> Decisions {
        self.open.remove(0).1
    }

    fn innermost(&mut self) -> &mut (Decisions, Decisions) {
        self.open.last_mut().expect("the outermost part stays open")
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let drawn = self.random.as_mut().map(|random| random.u32(..limit as u32));
        let (given, made) = self.innermost();
        let number = drawn.or(given.numbers.get(made.numbers.len()).copied()).unwrap_or(0) % limit as u32;
        made.numbers.push(number);
        number as usize
    }

    pub fn open_part(&mut self) {
        let (given, made) = self.innermost();
        let part = given.parts.get_mut(made.parts.len()).map(std::mem::take).unwrap_or_default();
        self.open.push((part, Decisions::default()));
    }

    /// Opens a part, and says how many items to make in it.
    pub fn open_list(&mut self, counts: RangeInclusive<usize>) -> usize {
        self.open_part();
        let drawn = self.random.as_mut().map(|random| random.usize(counts.clone()));
        let (given, made) = self.innermost();
        made.is_list = true;
        drawn.unwrap_or(given.parts.len().clamp(*counts.start(), *counts.end()))
    }

    pub fn close_part(&mut self) {
        let (_, part) = self.open.pop().expect("a part is open");
        self.innermost().1.parts.push(part);
    }
}

/// The ways to make a tree simpler, boldest first.
#[derive(Clone, Copy)]
pub enum Edit {
    DropItem,
    ClearPart,
    ClearNumber,
}

impl Edit {
    pub const ALL: [Edit; 3] = [Edit::DropItem, Edit::ClearPart, Edit::ClearNumber];
}

impl Decisions {
    /// Makes the edit at one of the places where it applies, counting outer ones first. Says whether there is one.
    pub fn edit(&mut self, edit: Edit, place: &mut usize) -> bool {
        let count = match edit {
            Edit::DropItem if !self.is_list => 0,
            Edit::DropItem | Edit::ClearPart => self.parts.len(),
            Edit::ClearNumber => self.numbers.len(),
        };
        if *place >= count {
            *place -= count;
            return self.parts.iter_mut().any(|part| part.edit(edit, place));
        }
        match edit {
            Edit::DropItem => _ = self.parts.remove(*place),
            Edit::ClearPart => self.parts[*place] = Decisions::default(),
            Edit::ClearNumber => self.numbers[*place] = 0,
        }
        true
    }
}
