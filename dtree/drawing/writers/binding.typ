// Binds the pages of several PDF files, which typeset.py has made, into one.
#let data = json(bytes(sys.inputs.data))

#set document(title: data.title, description: data.description, date: none)
#set page(width: auto, height: auto, margin: 0pt)

#for (file, number) in data.pages { page(image(file, page: number)) }
