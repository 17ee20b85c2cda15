//! Reads a command line just enough to tell its options from its inputs, and what it links.

use crate::response;
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const STOP_BEFORE_LINKING: &str = "-c --compile -S --assemble -E --preprocess -M -MM -r \
    -fsyntax-only --precompile --analyze -emit-ast --emit-static-lib";
/// Options whose value is a separate argument that is not an input.
const TAKE_A_VALUE: &str = "-MF -MT -MQ -MJ -x -D -U -include -include-pch -imacros -iquote \
    -idirafter -isysroot -Xclang -Xassembler -Xpreprocessor -mllvm -target -B -u -z -e \
    --param -aux-info -dumpbase -dumpbase-ext -dumpdir -iprefix -iwithprefix -iwithprefixbefore \
    -imultilib --sysroot --include --imacros --serialize-diagnostics";
/// The same, of those whose value matters to a link.
const TAKE_A_PLACE: &str = "-o --output -I -isystem -L -l -T -Xlinker";
const SOURCE_EXTENSIONS: &str = "c i cc cp cpp cxx c++ C CPP ii h hh hpp hxx H s S sx";
/// The same, of the linker's.
const TAKE_A_NAME: &str = "-soname --soname -h -rpath -rpath-link -R --exclude-libs";

/// A command line, and the words that its response files stand for.
pub(crate) struct Line {
    arguments: Vec<OsString>,
    /// Each with the index of the argument that it comes from.
    words: Vec<(usize, OsString)>,
}

pub(crate) struct Word<'l> {
    pub position: usize,
    pub text: &'l OsStr,
    pub role: Role<'l>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role<'l> {
    /// With its text, as far as that is UTF-8.
    Option(&'l str),
    /// Of this option.
    Value(&'l str),
    Source,
    /// Any other file.
    Input,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Job {
    /// `--version`, or `-v` alone.
    Identify {
        is_verbose: bool,
    },
    Link(Link),
    Other,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Link {
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    pub library_folders: Vec<PathBuf>,
    /// As the command names it.
    pub linker: Option<String>,
    pub is_static: bool,
    pub is_shared: bool,
    pub has_lto: bool,
    pub drops_sections: bool,
    pub writes_map: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    /// The index of the word before which other inputs may go.
    pub position: usize,
    pub name: Name,
    /// After `-Bstatic`.
    pub wants_archive: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Name {
    Path(PathBuf),
    /// What follows `-l`.
    Library(OsString),
}

impl Line {
    pub fn read(arguments: Vec<OsString>) -> Result<Line> {
        let arguments = arguments.into_iter().map(response::settle).collect::<Result<Vec<_>>>()?;
        let words = arguments.iter().enumerate().flat_map(|(index, argument)| {
            response::expand(argument).into_iter().map(move |word| (index, word))
        });
        Ok(Line { words: words.collect(), arguments })
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.arguments
    }

    pub fn words(&self) -> impl Iterator<Item = Word<'_>> {
        let (mut owner, mut has_language, mut has_no_more_options) = (None, false, false);
        self.words.iter().enumerate().map(move |(position, (_, text))| {
            let start = text.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid());
            let role = if let Some(option) = owner.take() {
                if option == "-x" {
                    has_language = start != "none";
                }
                Role::Value(option)
            } else if start.starts_with('-') && start != "-" && !has_no_more_options {
                let takes_a_value = is_among(TAKE_A_VALUE, start) || is_among(TAKE_A_PLACE, start);
                owner = (takes_a_value && text == start).then_some(start);
                has_no_more_options = start == "--";
                if let Some(language) = start.strip_prefix("-x") {
                    has_language = language != "none";
                }
                Role::Option(start)
            } else {
                let extension = Path::new(text).extension().unwrap_or_default().to_string_lossy();
                let is_source = has_language || start == "-";
                match is_source || is_among(SOURCE_EXTENSIONS, &extension) {
                    true => Role::Source,
                    false => Role::Input,
                }
            };
            Word { position, text, role }
        })
    }

    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.words().filter_map(|word| match word.role {
            Role::Option(option) => Some(option),
            _ => None,
        })
    }

    pub fn sources(&self) -> impl Iterator<Item = Word<'_>> {
        self.words().filter(|word| word.role == Role::Source)
    }

    /// `change` sees each word in turn, and may give others in its place. A response file stays
    /// one, since its words may be too many for a command.
    pub fn rewritten<'l>(
        &'l self,
        mut change: impl FnMut(&Word<'l>) -> Option<Vec<OsString>>,
    ) -> Result<Line> {
        let (mut arguments, mut words) = (Vec::new(), self.words().peekable());
        for (index, argument) in self.arguments.iter().enumerate() {
            let (mut replaced, mut is_changed, mut is_file) = (Vec::new(), false, false);
            while let Some(word) = words.next_if(|word| self.words[word.position].0 == index) {
                let others = change(&word);
                is_changed |= others.is_some();
                is_file |= word.text != argument;
                replaced.extend(others.unwrap_or_else(|| vec![word.text.into()]));
            }
            match (is_changed, is_file) {
                (false, _) => arguments.push(argument.clone()),
                (true, false) => arguments.extend(replaced),
                (true, true) => arguments.push(response::write(&replaced)?),
            }
        }
        Line::read(arguments)
    }

    pub fn preceded_by(&self, options: impl IntoIterator<Item = OsString>) -> Result<Line> {
        Line::read(options.into_iter().chain(self.arguments.iter().cloned()).collect())
    }

    /// With `options` after all the others, so that they win.
    pub fn followed_by(&self, options: Vec<OsString>) -> Result<Line> {
        match self.words().find(|word| word.role == Role::Option("--")) {
            Some(end) => self.inserting(end.position, options),
            None => Line::read([self.arguments.clone(), options].concat()),
        }
    }

    /// Without the other inputs, and without the output.
    pub fn with_only(&self, source: &Word) -> Result<Line> {
        self.rewritten(|word| {
            let is_dropped = match word.role {
                Role::Source | Role::Input => word.position != source.position,
                Role::Option(option) | Role::Value(option) => {
                    // GCC warns of a language that no file follows.
                    is_among("-- -o* --output --output=*", option)
                        || option.starts_with("-x") && word.position > source.position
                }
            };
            is_dropped.then(Vec::new)
        })
    }

    /// With `added` before the word at `position`, which may be in a response file.
    pub fn inserting(&self, position: usize, added: Vec<OsString>) -> Result<Line> {
        let index = self.words[position].0;
        let is_first = position == 0 || self.words[position - 1].0 != index;
        let has_other_quotes = self.arguments.iter().any(|it| it == "--rsp-quoting=windows");
        if is_first || has_other_quotes {
            let (before, after) = self.arguments.split_at(index);
            return Line::read([before, &added, after].concat());
        }
        self.rewritten(|word| {
            (word.position == position).then(|| [&added[..], &[word.text.into()]].concat())
        })
    }

    pub fn uses_gnu_as(&self) -> bool {
        let mut words = self.words.iter().rev().map(|word| word.1.to_string_lossy());
        let last = words.find(|word| word.starts_with('-') && word.ends_with("integrated-as"));
        last.is_some_and(|word| word.contains("no-"))
    }

    pub fn job(&self) -> Job {
        if self.arguments == ["-v"] {
            return Job::Identify { is_verbose: true };
        }
        let (mut link, mut for_linker, mut stops) = (Link::default(), Vec::new(), false);
        let mut words = self.words.iter().map(|word| word.1.as_os_str()).enumerate();
        while let Some((position, word)) = words.next() {
            let text = word.to_string_lossy();
            let mut pass_on = |word: &OsStr| for_linker.push((position, word.to_owned()));
            let mut value_of = |options| value(word, options, &mut words);
            if let Some(folder) = value_of(&["-I", "-isystem"]) {
                link.include_folders.push(folder.into());
            } else if let Some(path) = value_of(&["-o", "--output"]) {
                link.output = Some(path.into());
            } else if let Some(option) = value_of(&["-Xlinker"]) {
                pass_on(option);
            } else if let Some(options) = word.as_bytes().strip_prefix(b"-Wl,") {
                options.split(|&byte| byte == b',').map(OsStr::from_bytes).for_each(pass_on);
            } else if text == "--" {
                // No option may follow, so whatever is added goes in front.
                words.by_ref().for_each(|(_, input)| pass_on(input));
            } else if text == "--version" {
                return Job::Identify { is_verbose: false };
            } else if is_among(TAKE_A_VALUE, &text) {
                words.next();
            } else if is_among(STOP_BEFORE_LINKING, &text) {
                stops = true;
            } else if !link.read_switch(&text) {
                pass_on(word);
            }
        }
        link.read_linker_words(&for_linker);
        if stops || link.inputs.is_empty() { Job::Other } else { Job::Link(link) }
    }
}

impl Link {
    fn read_switch(&mut self, option: &str) -> bool {
        match option.split_once('=').unwrap_or((option, "")) {
            ("-static" | "--static" | "-static-pie", _) => self.is_static = true,
            ("-shared" | "--shared", _) => self.is_shared = true,
            ("-fuse-ld" | "--ld-path", linker) => self.linker = Some(linker.into()),
            ("-flto", _) => self.has_lto = true,
            ("-fno-lto", _) => self.has_lto = false,
            _ => return false,
        }
        true
    }

    fn read_linker_words(&mut self, words: &[(usize, OsString)]) {
        let expanded = words.iter().flat_map(|(position, word)| {
            response::expand(word).into_iter().map(move |word| (*position, word))
        });
        let expanded: Vec<_> = expanded.collect();
        let mut words = expanded.iter().map(|(position, word)| (*position, word.as_os_str()));
        let mut wants_archive = false;
        while let Some((position, word)) = words.next() {
            let mut add = |name| self.inputs.push(Input { position, name, wants_archive });
            let mut value_of = |options| value(word, options, &mut words);
            if let Some(folder) = value_of(&["-L", "--library-path", "--library-directory"]) {
                self.library_folders.push(folder.into());
            } else if let Some(library) = value_of(&["-l", "--library"]) {
                add(Name::Library(library.into()));
            } else {
                match &*word.to_string_lossy() {
                    "-Bstatic" | "-static" | "-dn" | "-non_shared" => wants_archive = true,
                    "-Bdynamic" | "-dy" | "-call_shared" => wants_archive = false,
                    "--gc-sections" | "-gc-sections" => self.drops_sections = true,
                    option if is_among("-Map=* --Map=* -M --print-map", option) => {
                        self.writes_map = true
                    }
                    "-Map" | "--Map" => self.writes_map = words.next().is_some(),
                    option if is_among(TAKE_A_NAME, option) => drop(words.next()),
                    option if option.starts_with('-') && option != "-" => {}
                    _ => add(Name::Path(word.into())),
                }
            }
        }
    }
}

/// Each of `patterns` is a whole word, or its start and a `*`.
pub(crate) fn is_among(patterns: &str, word: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => pattern == word,
    })
}

/// The value of `word`, if it is one of `options`: joined to it, or else the next word.
fn value<'w>(
    word: &'w OsStr,
    options: &[&str],
    rest: &mut impl Iterator<Item = (usize, &'w OsStr)>,
) -> Option<&'w OsStr> {
    options.iter().find_map(|option| match word.as_bytes().strip_prefix(option.as_bytes())? {
        [] => rest.next().map(|(_, value)| value),
        joined if option.starts_with("--") => joined.strip_prefix(b"=").map(OsStr::from_bytes),
        joined => Some(OsStr::from_bytes(joined)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(command: &str) -> Line {
        Line::read(response::split(command.as_bytes())).unwrap()
    }

    /// `expected` has each input's position and name, with `!` after one that must be an archive.
    fn check(command: &str, expected: &str) {
        let Job::Link(link) = line(command).job() else { panic!("{command} is a link") };
        let describe = |input: &Input| {
            let name = match &input.name {
                Name::Path(path) => path.display().to_string(),
                Name::Library(name) => format!("-l{}", name.display()),
            };
            format!("{}:{name}{}", input.position, if input.wants_archive { "!" } else { "" })
        };
        assert_eq!(link.inputs.iter().map(describe).collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn finds_inputs_however_they_are_named() {
        check("a.o -lx -l y -l:z.a", "0:a.o 1:-lx 2:-ly 4:-l:z.a");
        check("-o sim -I b -MF c -D d '/my sc/e.so'", "8:/my sc/e.so");
        check("-Wl,--as-needed,-lx,-soname,y.so -Xlinker -l -Xlinker z", "0:-lx 1:-lz");
        check("-Wl,-Bstatic -lx -Wl,-Bdynamic,--library=y", "1:-lx! 2:-ly");
        check("-x c++ - -- a.o b.o", "2:- 3:a.o 3:b.o");
        check("a.o -Xlinker --version -Wl,-S", "0:a.o");
    }

    #[test]
    fn leaves_other_commands_alone() {
        for command in ["-c a.cpp -lsystemc", "-r a.o -o b.o", "-print-search-dirs", ""] {
            assert_eq!(line(command).job(), Job::Other, "{command}");
        }
    }

    #[test]
    fn tells_sources_from_other_words() {
        let line = line("a.cpp b.o -o c.cpp -include d.h -x c++ e.txt - -xnone f.txt -- -g.c");
        let sources: Vec<_> = line.sources().map(|source| source.text).collect();
        assert_eq!(sources, ["a.cpp", "e.txt", "-", "-g.c"]);
    }

    #[test]
    fn inserts_inside_a_response_file() {
        let file = response::write(&["b.o".into(), "-lx".into()]).unwrap();
        let line = Line::read(vec!["a.o".into(), file, "c.o".into()]).unwrap();
        let inserted = line.inserting(2, vec!["new one".into()]).unwrap();
        let words: Vec<_> =
            inserted.arguments().iter().flat_map(|it| response::expand(it)).collect();
        assert_eq!(words, ["a.o", "b.o", "new one", "-lx", "c.o"]);
    }
}
