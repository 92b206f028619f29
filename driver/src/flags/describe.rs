//! The flag table as help text, a man page, a docs page and shell completions.

use super::accelerator::SUB_OPTIONS;
use super::{Effect, Flag, SECTIONS, Value, spellings, unknown_choice};
use crate::error::Result;

const SUMMARY: &str = "compile C and Fortran with OpenACC directives";
const RULES: &str = "Both commands take the same flags, and sources of both languages. Of two flags that conflict the \
    last wins, and sub-options add up. Where a flag is listed with its opposite, the meaning is the first one's. \
    `@FILE` stands for the arguments in FILE. A file with an unknown suffix goes to \
    the linker.";
const COMMANDS: &str = "accc accf90";

const ENVIRONMENT: &[(&str, &str)] = &[
    (
        "ACCC_CC, ACCC_FC",
        "The host's gcc and gfortran. By default they are found on PATH, also under names such as gfortran-13.",
    ),
    ("ACCC_LIBDEVICE", "NVIDIA's libdevice.10.bc, which GPU code needs for math functions such as sin and exp."),
    ("CUDA_HOME", "The CUDA toolkit in which to look first for libdevice, ptxas and libraries."),
    ("ACCC_CACHE", "Where to unpack the runtime, headers and modules. By default ~/.cache/accc."),
];

pub fn describe(command: &str, format: &str) -> Result<String> {
    match format {
        "" => Ok(plain_text(command)),
        "man" => Ok(man_page(command)),
        "markdown" => Ok(markdown()),
        "bash" => Ok(bash_completions()),
        "zsh" => Ok(zsh_completions()),
        "fish" => Ok(fish_completions()),
        _ => Err(unknown_choice(format, ["man", "markdown", "bash", "zsh", "fish"]).about("-help")),
    }
}

struct Row {
    names: Vec<String>,
    meaning: String,
}

fn tables() -> Vec<(&'static str, Vec<Row>)> {
    let rows = |flags: &[Flag]| flags.iter().map(row).collect();
    let mut tables: Vec<_> = SECTIONS.iter().map(|section| (section.title, rows(section.flags))).collect();
    tables.insert(1, ("Sub-options of -ta, -acc and -gpu", rows(SUB_OPTIONS)));
    let variable = |(names, meaning): &(&str, &str)| Row {
        names: names.split(", ").map(str::to_owned).collect(),
        meaning: (*meaning).to_owned(),
    };
    tables.push(("Environment", ENVIRONMENT.iter().map(variable).collect()));
    tables
}

fn row(flag: &Flag) -> Row {
    let name = |spelling: &str| match flag.value {
        _ if !spelling.starts_with('-') && spelling.ends_with('#') => spelling.replace('#', "NN"),
        Value::None | Value::Optional("...") => spelling.to_owned(),
        Value::Optional(value) => format!("{spelling}[={value}]"),
        Value::Word(value) if !spelling.starts_with('-') => format!("{spelling}:{value}"),
        Value::Word(value) => format!("{spelling}={value}"),
        Value::Joined(value) => format!("{spelling} {value}"),
        Value::Rest(value) => format!("{spelling}{value}"),
    };
    let meaning = match flag.effect {
        Effect::Refuse => format!("Refused: {}.", flag.help),
        Effect::HostOnly(_) => format!("{} Not for files with directives.", flag.help),
        Effect::Ignore => format!("Accepted. {}", flag.help),
        _ => flag.help.to_owned(),
    };
    Row { names: flag.spellings.split(' ').map(name).collect(), meaning }
}

fn wrap(text: &str, indent: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < 100 => *line += &format!(" {word}"),
            _ => lines.push(format!("{:indent$}{word}", "")),
        }
    }
    lines.join("\n") + "\n"
}

fn plain_text(command: &str) -> String {
    let mut text = format!("{command}: {SUMMARY}\n\nUsage: {command} [FLAGS] FILES\n\n{}", wrap(RULES, 0));
    for (title, rows) in tables() {
        text += &format!("\n{title}\n");
        text.extend(rows.iter().map(|row| wrap(&row.names.join(", "), 2) + &wrap(&row.meaning, 8)));
    }
    text
}

fn man_page(command: &str) -> String {
    let escape = |text: &str| format!("\\&{}", text.replace('\\', "\\e").replace('-', "\\-").replace('`', ""));
    let mut page = format!(
        ".TH {} 1 \"\" \"accc {}\"\n.SH NAME\n{command} \\- {SUMMARY}\n.SH SYNOPSIS\n.B {command}\n[FLAGS] FILES\n.SH DESCRIPTION\n{}\n",
        command.to_uppercase(),
        crate::VERSION,
        escape(RULES)
    );
    for (title, rows) in tables() {
        page += &format!(".SH {}\n", escape(title));
        page.extend(
            rows.iter()
                .map(|row| format!(".TP\n\\fB{}\\fR\n{}\n", escape(&row.names.join(", ")), escape(&row.meaning))),
        );
    }
    page
}

fn markdown() -> String {
    let mut page = format!("# Flags\n\n{}\n`accc -help=markdown` writes this page.\n", wrap(RULES, 0));
    for (title, rows) in tables() {
        page += &format!("\n## {title}\n\n| Spelling | Meaning |\n|---|---|\n");
        page.extend(rows.iter().map(|row| format!("| `{}` | {} |\n", row.names.join("` `"), row.meaning)));
    }
    page
}

/// The words worth completing: flags that work, and `-ta=` with each sub-option that does something.
fn completions() -> Vec<String> {
    let flags =
        spellings().filter(|(spelling, flag)| !matches!(flag.effect, Effect::Refuse) && !spelling.contains('#'));
    let options = SUB_OPTIONS.iter().filter(|option| matches!(option.effect, Effect::Set(_)));
    let options = options.flat_map(|option| option.spellings.split(' ')).map(|option| format!("-ta={option}"));
    flags.map(|(spelling, _)| spelling.to_owned()).chain(options).collect()
}

fn bash_completions() -> String {
    // Bash completes only what follows an `=`, so the part before it is matched and then cut off.
    format!(
        r#"_accc() {{
    local line=${{COMP_LINE:0:COMP_POINT}}
    local word=${{line##* }}
    [[ $word == -* ]] || return
    mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word")
    [[ $word != *=* ]] || COMPREPLY=("${{COMPREPLY[@]#*=}}")
}}
complete -o default -F _accc {COMMANDS}
"#,
        completions().join(" ")
    )
}

fn zsh_completions() -> String {
    format!(
        "#compdef {COMMANDS}\nif [[ $PREFIX == -* ]]; then compadd -- {}; else _files; fi\n",
        completions().join(" ")
    )
}

fn fish_completions() -> String {
    let words = completions().join(" ");
    let line =
        |command| format!("complete -c {command} -n 'string match -q -- \"-*\" (commandline -ct)' -a '{words}'\n");
    COMMANDS.split(' ').map(line).collect()
}
