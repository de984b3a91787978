//! Standard output and standard error.

use std::io::{self, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use throng_report::Palette;

use crate::progress;

/// Writes to standard output. A reader that has gone away is no error: the exit status still tells the verdict.
pub fn out(text: &str) {
    if let Err(error) = write(io::stdout(), text)
        && error.kind() != ErrorKind::BrokenPipe
    {
        err(&format!("error: cannot write to standard output: {error}\n"));
        std::process::exit(crate::verify::FAILURE.into());
    }
}

/// Writes to standard error.
pub fn err(text: &str) {
    // There is nowhere left to report a failure.
    let _ = write(io::stderr(), text);
}

fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    progress::hidden(|| stream.write_all(text.as_bytes()).and_then(|()| stream.flush()))
}

pub fn out_palette() -> Palette {
    palette(AutoStream::choice(&io::stdout()))
}

pub fn err_palette() -> Palette {
    palette(AutoStream::choice(&io::stderr()))
}

fn palette(choice: ColorChoice) -> Palette {
    if choice == ColorChoice::Never { Palette::Plain } else { Palette::Colour }
}

/// Overrides the default: colour on a terminal, unless `NO_COLOR` is set.
pub fn choose_colour(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => ColorChoice::Never.write_global(),
    }
}
