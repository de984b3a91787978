---- MODULE HTML ----
\* The pieces of a page, as text. Nothing is escaped.
LOCAL INSTANCE Sequences
LOCAL INSTANCE SequencesExt

\* Empty parts at the start get no separator.
LOCAL Joined(parts, separator) == FoldLeft(LAMBDA text, part : text \o (IF text = "" THEN "" ELSE separator) \o part, "", parts)
LOCAL Lines(parts) == Joined(parts, "\n")
LOCAL Block(first, parts, last) == first \o "\n" \o Lines(parts) \o "\n" \o last
LOCAL Quoted(text) == "\"" \o text \o "\""
LOCAL Open(tag, id, more) == "<" \o tag \o " id=" \o Quoted(id) \o more \o ">"
LOCAL Classes(first, others) == " class=" \o Quoted(first \o " " \o Joined(others, " "))

HTMLFill(text, pairs) == FoldLeft(LAMBDA filled, pair : ReplaceFirstSubSeq(pair[2], pair[1], filled), text, pairs)

HTMLAttribute(name, value) == name \o ": " \o value \o ";"
HTMLClass(name, attributes) == Block(name \o " {", attributes, "}")
HTMLSize(width, height) == HTMLAttribute("width", width) \o " " \o HTMLAttribute("height", height)
HTMLFlexCenterAttributes == "display: flex;\nalign-items: center;\njustify-content: center;"
HTMLDefaultStyle ==
    ".default_grid {\ndisplay: grid;\n}\n.default_box {\nborder: 1px solid black;\n}\n.default_circle {\nborder-radius: 50%;\n}"
HTMLStyleSheet(classes) == Block("<style type=\"text/css\">\n" \o HTMLDefaultStyle, classes, "</style>")

HTMLDocument(header, body, scripts) == Block("<!DOCTYPE html>\n<html>\n" \o header \o "\n" \o body, scripts, "</html>")
HTMLHeader(title, links, classes) ==
    Block("<head>\n<meta charset=\"UTF-8\">\n<title>" \o title \o "</title>", links, HTMLStyleSheet(classes) \o "\n</head>")
HTMLLink(address, relation) == "<link href=" \o Quoted(address) \o " rel=" \o Quoted(relation) \o "/>"
HTMLBody(body) == Block("<body>", <<body>>, "</body>")
HTMLNewLine == "<br>"
HTMLText(id, text) == Block(Open("span", id, ""), <<text>>, "</span>")
HTMLFrame(id, children) == Block(Open("div", id, ""), children, "</div>")
HTMLGridContainer(id, classes, children) == Block(Open("div", id, Classes("default_grid", classes)), children, "</div>")
HTMLBox(id, classes, size, children) ==
    Block(Open("div", id, Classes("default_box", classes) \o " style=" \o Quoted(size)), children, "</div>")
HTMLCircle(id, classes, size, children) == HTMLBox(id, <<"default_circle">> \o classes, size, children)
HTMLSVG(id, view, size, picture) ==
    Block(Open("svg", id, " viewBox=" \o Quoted(view) \o " style=" \o Quoted(size)), <<picture>>, "</svg>")

HTMLScript(lines) == Block("<script>", lines, "</script>")
HTMLScriptFile(address) == "<script src=" \o Quoted(address) \o "></script>"
HTMLJSLineElems(from, to) ==
    "document.getElementById(" \o Quoted(from) \o "), document.getElementById(" \o Quoted(to) \o ")"
HTMLJSLine(from, to, colour, size) ==
    "new LeaderLine(" \o HTMLJSLineElems(from, to) \o ", {color: '" \o colour \o "', size: " \o size \o "})"
HTMLJSLineDash(from, to, colour, size) ==
    "new LeaderLine(" \o HTMLJSLineElems(from, to) \o ",  {color: '" \o colour \o "', size: " \o size \o ", dash: true})"
HTMLJSKeyListener(handlers) ==
    Block("window.onkeyup = function(event) {\nlet key = event.key.toUpperCase();", handlers, "}")
HTMLJSNavigationKey(key, address) ==
    Block("if(key == '" \o key \o "'){", <<"window.location.replace(" \o Quoted(address) \o ");">>, "}")
====
