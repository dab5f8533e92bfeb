// Sets the scenes that typeset.py passes as JSON. Labels arrive as data, so none is ever read as markup.
#let data = json(bytes(sys.inputs.data))

#set document(title: data.title, description: data.description, date: none)
#set text(font: data.fonts, top-edge: "baseline", bottom-edge: "baseline", overhang: false, ligatures: false)

#for scene in data.pages {
  // Placing from the page's right edge or its middle anchors text without measuring it.
  let anchors = (start: (left, 0), middle: (center, scene.width / 2), end: (right, scene.width))
  page(width: scene.width * 1pt, height: scene.height * 1pt, margin: 0pt, fill: rgb(scene.background), {
    place(top + left, image(bytes(scene.backdrop), format: "svg", width: 100%, height: 100%))
    for ((size, colour, bold, anchor, leftwards), texts) in scene.texts {
      let (side, origin) = anchors.at(anchor)
      set text(size: size * 1pt, fill: rgb(colour), weight: if bold { 700 } else { 400 })
      set text(dir: rtl) if leftwards
      for (words, x, y) in texts { place(top + side, dx: (x - origin) * 1pt, dy: y * 1pt, words) }
    }
  })
}
