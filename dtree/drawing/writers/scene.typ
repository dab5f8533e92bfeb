// Sets the scenes that typeset.py passes as JSON. Labels arrive as data, so none is ever read as markup.
#let data = json(bytes(sys.inputs.scenes))
#let colours = data.colours.map(rgb)
#let colour(index) = if index != none { colours.at(index) }
#let pen(index, width) = if index != none {
  (paint: colours.at(index), thickness: width * 1pt, cap: "round", join: "round")
}
#let point(pair) = (pair.at(0) * 1pt, pair.at(1) * 1pt)

#set document(title: data.title, description: data.description, date: none)
#set text(font: data.fonts, top-edge: "baseline", bottom-edge: "baseline", overhang: false, ligatures: false)

#for scene in data.scenes {
  // Placing from the page's right edge or its middle anchors text without measuring it.
  let anchors = (start: (left, 0), middle: (center, scene.width / 2), end: (right, scene.width))
  page(width: scene.width * 1pt, height: scene.height * 1pt, margin: 0pt, fill: rgb(scene.background), {
    for (kind, ..item) in scene.items {
      if kind == "text" {
        let (words, x, y, size, ink, bold, anchor, leftwards) = item
        let (side, origin) = anchors.at(anchor)
        let body = text(size: size * 1pt, fill: colours.at(ink), weight: if bold { 700 } else { 400 }, words)
        place(top + side, dx: (x - origin) * 1pt, dy: y * 1pt, if leftwards { text(dir: rtl, body) } else { body })
      } else if kind == "line" {
        let (points, ink, width) = item
        let steps = points.slice(1).map(pair => curve.line(point(pair)))
        place(top + left, curve(stroke: pen(ink, width), curve.move(point(points.first())), ..steps))
      } else if kind == "triangle" {
        let (points, fill, ink, width) = item
        place(top + left, polygon(fill: colour(fill), stroke: pen(ink, width), ..points.map(point)))
      } else {
        let (x, y, wide, high, radius, fill, ink, width) = item
        let look = (width: wide * 1pt, height: high * 1pt, fill: colour(fill), stroke: pen(ink, width))
        let body = if kind == "circle" { ellipse(..look) } else { rect(radius: radius * 1pt, ..look) }
        place(top + left, dx: x * 1pt, dy: y * 1pt, body)
      }
    }
  })
}
