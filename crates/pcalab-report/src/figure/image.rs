//! A drawing as a file. PNG and PDF are made from the SVG, in a font that is compiled in.

use std::collections::BTreeSet;
use std::io;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Source};
use resvg::usvg::{Group, Node, Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

use super::Figure;

/// SVG's pixels in an inch.
const SVG_DPI: f32 = 96.0;
const PNG_DPI: f32 = 300.0;
/// The `pHYs` chunk for that resolution: its length, its name, 11,811 pixels a metre each way, and its CRC.
const PNG_RESOLUTION: &[u8] = b"\0\0\0\x09pHYs\0\0\x2e\x23\0\0\x2e\x23\x01\x78\xa5\x3f\x76";
/// The bytes of a PNG's signature and header, which come before any other chunk.
const PNG_HEAD: usize = 33;

/// DejaVu Sans. Its notice is in this crate's `LICENSE-DEJAVU`.
static FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    for face in [dejavu::sans::regular(), dejavu::sans::bold()] {
        fonts.load_font_source(Source::Binary(Arc::new(face)));
    }
    fonts.set_sans_serif_family("DejaVu Sans");
    Arc::new(fonts)
});

/// A kind of file for a figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ImageFormat {
    /// Vectors, with text that the viewer sets in its own font.
    #[default]
    Svg,
    /// Pixels, 300 to the inch.
    Png,
    /// One page of vectors, with the font embedded.
    Pdf,
}

impl ImageFormat {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Svg, Self::Png, Self::Pdf];

    /// Its name, which is also the ending of its files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Svg => "svg",
            Self::Png => "png",
            Self::Pdf => "pdf",
        }
    }
}

impl FromStr for ImageFormat {
    type Err = pcalab::Error;

    fn from_str(name: &str) -> pcalab::Result<Self> {
        let known = Self::ALL.into_iter().find(|format| format.name() == name);
        known.ok_or_else(|| {
            pcalab::Error::invalid("the figures' format", format!("`{name}`"), "svg, png or pdf")
        })
    }
}

/// The content of a figure's file.
#[derive(Clone, Debug)]
pub struct Image {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// The characters that the font lacks. Each is drawn as a box, so tell the user of them.
    pub missing: BTreeSet<char>,
}

impl Figure {
    /// The figure as a file in `format`.
    pub fn image(&self, format: ImageFormat) -> io::Result<Image> {
        Image::of_svg(&self.svg()?, format)
    }
}

impl Image {
    /// Converts an SVG that this crate drew.
    pub(crate) fn of_svg(svg: &str, format: ImageFormat) -> io::Result<Self> {
        let encode = match format {
            ImageFormat::Svg => return Ok(Self { bytes: svg.into(), missing: BTreeSet::new() }),
            ImageFormat::Png => png,
            ImageFormat::Pdf => pdf,
        };
        let options = Options { fontdb: FONTS.clone(), dpi: SVG_DPI, ..Options::default() };
        let tree = Tree::from_str(svg, &options).map_err(io::Error::other)?;
        Ok(Self { bytes: encode(&tree)?, missing: missing_characters(tree.root()) })
    }
}

fn png(tree: &Tree) -> io::Result<Vec<u8>> {
    let size = tree.size();
    let pixels = |length: f32| (length * PNG_DPI / SVG_DPI).round();
    let (width, height) = (pixels(size.width()), pixels(size.height()));
    let mut pixmap = Pixmap::new(width as u32, height as u32)
        .ok_or_else(|| io::Error::other("it has too many pixels for a PNG"))?;
    let stretch = Transform::from_scale(width / size.width(), height / size.height());
    resvg::render(tree, stretch, &mut pixmap.as_mut());
    let mut bytes = pixmap.encode_png().map_err(io::Error::other)?;
    bytes.splice(PNG_HEAD..PNG_HEAD, PNG_RESOLUTION.iter().copied());
    Ok(bytes)
}

fn pdf(tree: &Tree) -> io::Result<Vec<u8>> {
    svg2pdf::to_pdf(tree, ConversionOptions::default(), PageOptions { dpi: SVG_DPI })
        .map_err(|error| io::Error::other(error.to_string()))
}

/// The characters that were set as glyph 0, which is a font's box for whatever it lacks.
fn missing_characters(group: &Group) -> BTreeSet<char> {
    let mut missing = BTreeSet::new();
    for node in group.children() {
        match node {
            Node::Group(inner) => missing.extend(missing_characters(inner)),
            Node::Text(text) => {
                let glyphs = text.layouted().iter().flat_map(|span| &span.positioned_glyphs);
                let boxes = glyphs.filter(|glyph| glyph.id.0 == 0);
                missing.extend(boxes.flat_map(|glyph| glyph.text.chars()));
            }
            _ => {}
        }
    }
    missing
}
