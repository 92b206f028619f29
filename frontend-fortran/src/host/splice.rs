//! Puts generated code around the user's statements, keeping the meaning of their labels and their logical `if`s.

use super::text::{Code, Edit, Edits, replaced};
use crate::form::Source;
use crate::scopes::Scopes;
use crate::symbols::Attributes;
use crate::syntax::classify::Kind;
use crate::syntax::mentions;
use crate::syntax::outline::{Node, Outline};
use crate::syntax::token::extent;
use std::collections::{BTreeSet, HashSet};
use std::ops::{Range, RangeInclusive};

const GREATEST_LABEL: u32 = 99_999;

pub struct Splicer<'a> {
    source: &'a Source,
    outline: &'a Outline,
    edits: Edits,
    /// The `do` loops around the current statement.
    pub loops: Vec<&'a Node>,
    used_labels: HashSet<u32>,
    next_label: u32,
    surrounded: HashSet<usize>,
}

impl<'a> Splicer<'a> {
    pub fn new(source: &'a Source, outline: &'a Outline) -> Self {
        let used_labels = source.sentences.iter().filter_map(|sentence| sentence.label).collect();
        Splicer {
            source,
            outline,
            edits: Edits::default(),
            loops: Vec::new(),
            used_labels,
            next_label: GREATEST_LABEL,
            surrounded: HashSet::new(),
        }
    }

    pub fn finish(self, file: &str) -> Option<Vec<u8>> {
        (!self.edits.sentences.is_empty() || self.source.has_conditional_lines)
            .then(|| self.edits.apply(self.source, file))
    }

    fn edit(&mut self, index: usize) -> &mut Edit {
        self.edits.at(self.outline.statements[index].sentence)
    }

    /// A jump to the statement's label passes over `code`.
    pub fn before(&mut self, index: usize, code: Vec<Code>) {
        self.edit(index).before.extend(code);
    }

    pub fn after(&mut self, index: usize, code: Vec<Code>) {
        self.edit(index).after.extend(code);
    }

    /// Comes before whatever has been put after the statement.
    pub fn just_after(&mut self, index: usize, code: Vec<Code>) {
        self.edit(index).after.splice(..0, code);
    }

    /// Comes after whatever has been put around the statement.
    pub fn after_all(&mut self, index: usize, code: Vec<Code>) {
        if !code.is_empty() {
            self.after(index, code);
        }
    }

    /// `code` runs before the statement `index`, and also on a jump to the label of the statement `labelled`.
    pub fn before_with_label(&mut self, index: usize, labelled: usize, code: Vec<Code>) {
        if let Some(label) = self.outline.statements[labelled].label.filter(|_| !self.edit(labelled).drops_label) {
            self.edit(labelled).drops_label = true;
            self.edit(index).before.push(continuation(label));
        }
        self.before(index, code);
    }

    /// Runs code just before and just after a statement, whenever that runs. Later code goes inside earlier.
    pub fn surround(&mut self, index: usize, mut before: Vec<Code>, mut after: Vec<Code>) {
        if before.is_empty() && after.is_empty() {
            return;
        }
        if !self.surrounded.insert(index) {
            self.before(index, before);
            self.just_after(index, after);
            return;
        }
        let statement = &self.outline.statements[index];
        if let Some((_, action)) = statement.action.filter(|_| statement.kind == Kind::LogicalIf) {
            let condition = 0..statement.tokens.get(action).map_or(0, |first| first.characters.start);
            before.insert(0, [&self.text_with(index, condition.clone(), &[])[..], b" then"].concat().into());
            self.replace_all(index, condition, "");
            after.push("end if".into());
        }
        self.before_with_label(index, index, before);
        self.after(index, after);
        self.end_loops_after(index);
    }

    /// Runs `code` in place of a whole node. Gives the new label of the loops that shared the node's last statement.
    pub fn disable(&mut self, node: &Node, mut code: Vec<Code>) -> Option<u32> {
        code.push("if (.false.) then".into());
        self.drop_loop_hints(node);
        self.enclose(node, code, "end if".into())
    }

    /// Puts a whole node in a construct. Gives the new label of the loops that shared the node's last statement.
    pub fn enclose(&mut self, node: &Node, opening: Vec<Code>, end: Code) -> Option<u32> {
        self.before_with_label(node.first, node.first, opening);
        self.edit(node.last).after.push(end);
        self.end_loops_after(node.last)
    }

    pub fn is_surrounded(&self, index: usize) -> bool {
        self.surrounded.contains(&index)
    }

    /// Runs `code` in place of a statement that opens nothing.
    pub fn instead(&mut self, index: usize, code: Vec<Code>) {
        self.before_with_label(index, index, code);
        self.replace(index, extent(&self.outline.statements[index].tokens), "");
        self.end_loops_after(index);
    }

    /// Puts `code` ahead of all that has been put before a statement.
    pub fn first_of_all(&mut self, index: usize, code: Code) {
        self.edit(index).before.insert(0, code);
    }

    /// Replaces a piece of a statement, given by its place in the sentence.
    pub fn replace(&mut self, index: usize, piece: Range<usize>, text: &str) {
        let pieces = &mut self.edit(index).pieces;
        let position = pieces.partition_point(|(other, _)| (other.start, other.end) <= (piece.start, piece.end));
        pieces.insert(position, (piece, text.to_owned()));
    }

    /// The same, in place of any replacements within the piece.
    pub fn replace_all(&mut self, index: usize, piece: Range<usize>, text: &str) {
        self.edit(index).pieces.retain(|(other, _)| !piece.contains(&other.start));
        self.replace(index, piece, text);
    }

    /// A piece of a statement with the replacements so far, and with these further ones, which win.
    pub fn text_with(&self, index: usize, piece: Range<usize>, further: &[(Range<usize>, String)]) -> Vec<u8> {
        let sentence = self.outline.statements[index].sentence;
        let earlier = self.edits.sentences.get(&sentence).into_iter().flat_map(|edit| &edit.pieces);
        let mut pieces: Vec<_> = further.iter().chain(earlier).cloned().collect();
        pieces.sort_by_key(|(place, _)| place.start);
        replaced(&self.source.sentences[sentence], piece, &pieces)
    }

    /// Gives the loops that this statement ends a new last statement, after what has been added to it.
    fn end_loops_after(&mut self, index: usize) -> Option<u32> {
        let ended: Vec<_> = self.loops.iter().filter(|node| node.last == index).map(|node| node.first).collect();
        if ended.is_empty() {
            return None;
        }
        while !self.used_labels.insert(self.next_label) && self.next_label > 1 {
            self.next_label -= 1;
        }
        let label = self.next_label;
        for first in ended {
            self.replace(first, self.outline.statements[first].tokens[1].characters.clone(), &label.to_string());
        }
        self.edit(index).after.push(continuation(label));
        Some(label)
    }

    /// OpenMP's and gcc's directives for a region's loop may stand outside ours, and must not be parted from it.
    fn drop_loop_hints(&mut self, node: &Node) {
        let sentences = &self.source.sentences;
        let (first, last) = (self.outline.statements[node.first].sentence, self.outline.statements[node.last].sentence);
        let previous = sentences[..first].iter().rfind(|sentence| !sentence.is_directive);
        let next = sentences[last + 1..].iter().find(|sentence| !sentence.is_directive);
        let above = previous.map_or(0, |previous| previous.lines.end)..sentences[first].lines.start;
        let below = sentences[last].lines.end..next.map_or(self.source.lines.len(), |next| next.lines.start);
        for (lines, wants_end) in [(above, false), (below, true)] {
            let mut dropping = false;
            for index in lines {
                dropping = match hint(&self.source.lines[index].text) {
                    Some(Hint::Loop { is_end }) => is_end == wants_end,
                    Some(Hint::Construct) => false,
                    Some(Hint::Clauses) => dropping,
                    None => continue,
                };
                self.edits.dropped_lines.extend(dropping.then_some(index));
            }
        }
    }
}

/// What has to come before a `block` of ours around these statements. gfortran takes an implicitly typed variable that
/// it first meets there for the block's own, so each is mentioned outside.
pub fn implicit_variables(outline: &Outline, scopes: &Scopes, statements: RangeInclusive<usize>) -> Vec<Code> {
    let (symbols, scope) = (&scopes.symbols, scopes.placements[*statements.start()].scope);
    let is_implicit = |name: &String| {
        symbols.lookup(scope, name).and_then(|symbol| symbols.variable(symbol)).is_some_and(|variable| {
            let Attributes { dummy, external, parameter, .. } = variable.attributes;
            variable.ty.is_none() && variable.shape.is_scalar() && !(dummy || external || parameter)
        })
    };
    let executable = statements.filter(|index| scopes.placements[*index].is_executable);
    let mentioned = executable.flat_map(|index| mentions(&outline.statements[index])).filter(|own| !own.is_applied);
    let names: BTreeSet<_> = mentioned.map(|mention| mention.name).filter(is_implicit).collect();
    names.iter().flat_map(|name| [format!("associate (accc_own => {name})").into(), "end associate".into()]).collect()
}

/// Whether a directive for gfortran stands just before the sentence. One for a loop is dropped from around a region.
pub fn follows_hint(source: &Source, sentence: usize, openmp: bool, is_by_region: bool) -> bool {
    comments_above(source, sentence).filter_map(hint).any(|hint| match hint {
        Hint::Loop { is_end } => !is_by_region && (openmp || !is_end),
        Hint::Construct => openmp,
        Hint::Clauses => openmp && !is_by_region,
    })
}

/// Whether an OpenMP directive just before the sentence may take in several loops.
pub fn follows_collapse(source: &Source, sentence: usize) -> bool {
    comments_above(source, sentence).any(|line| {
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        line.split_once("$omp").is_some_and(|(_, rest)| rest.contains("collapse") || rest.contains("ordered"))
    })
}

/// Whether OpenMP's `atomic` stands just before the sentence.
pub fn follows_atomic(source: &Source, sentence: usize) -> bool {
    comments_above(source, sentence).any(|line| {
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        line.split_once("$omp").is_some_and(|(_, rest)| rest.trim_start().starts_with("atomic"))
    })
}

fn comments_above(source: &Source, sentence: usize) -> impl Iterator<Item = &[u8]> {
    let start = sentence.checked_sub(1).map_or(0, |previous| source.sentences[previous].lines.end);
    (start..source.sentences[sentence].lines.start).map(|index| &source.lines[index].text[..])
}

enum Hint {
    Loop {
        is_end: bool,
    },
    Construct,
    /// A continuation line.
    Clauses,
}

fn hint(line: &[u8]) -> Option<Hint> {
    const CONSTRUCTS: [&str; 14] = [
        "end", "parallel", "barrier", "single", "master", "masked", "critical", "section", "sections", "task",
        "taskwait", "target", "flush", "ordered",
    ];
    let line = String::from_utf8_lossy(line.trim_ascii_start().get(1..)?).to_ascii_lowercase();
    if line.starts_with("gcc$") && !line.contains("attributes") {
        return Some(Hint::Loop { is_end: false });
    }
    let words: Vec<_> = line
        .strip_prefix("$omp")?
        .split(['(', '!'])
        .next()?
        .split([' ', '\t', '&'])
        .filter(|w| !w.is_empty())
        .collect();
    let is_loop =
        words.iter().any(|word| matches!(*word, "do" | "enddo" | "simd" | "loop" | "taskloop" | "distribute"));
    Some(match words.first() {
        Some(first) if is_loop => Hint::Loop { is_end: first.starts_with("end") },
        Some(first) if CONSTRUCTS.contains(first) => Hint::Construct,
        _ => Hint::Clauses,
    })
}

fn continuation(label: u32) -> Code {
    Code { label: Some(label), text: b"continue".to_vec() }
}
