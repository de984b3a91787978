---- MODULE SVG ----
LOCAL INSTANCE Sequences
LOCAL INSTANCE TLC

SVGElem(tag, attributes, inside, content) ==
    [name |-> tag, attrs |-> attributes, children |-> inside, innerText |-> content]

LOCAL Printed(numbers) == [attribute \in DOMAIN numbers |-> ToString(numbers[attribute])]
LOCAL Shape(tag, numbers, attributes) == SVGElem(tag, Printed(numbers) @@ attributes, <<>>, "")

Line(fromX, fromY, toX, toY, attributes) ==
    Shape("line", [x1 |-> fromX, y1 |-> fromY, x2 |-> toX, y2 |-> toY], attributes)
Circle(centreX, centreY, radius, attributes) ==
    Shape("circle", [cx |-> centreX, cy |-> centreY, r |-> radius], attributes)
Rect(left, top, wide, high, attributes) ==
    Shape("rect", [x |-> left, y |-> top, width |-> wide, height |-> high], attributes)
Text(left, top, content, attributes) == SVGElem("text", Printed([x |-> left, y |-> top]) @@ attributes, <<>>, content)
Image(left, top, wide, high, link, attributes) ==
    Shape("image", [x |-> left, y |-> top, width |-> wide, height |-> high], ("xlink:href" :> link) @@ attributes)

Group(inside, attributes) == SVGElem("g", attributes, inside, "")
Svg(inside, attributes) == SVGElem("svg", attributes, inside, "")
SVGDoc(picture, left, top, wide, high, attributes) ==
    LET box == ToString(left) \o " " \o ToString(top) \o " " \o ToString(wide) \o " " \o ToString(high)
        spaces == ("xmlns:xlink" :> "http://www.w3.org/1999/xlink") @@ ("xmlns" :> "http://www.w3.org/2000/svg")
    IN Svg(<<picture>>, spaces @@ ("viewBox" :> box) @@ attributes)

SVGElemToString(element) == Native
NodeOfRingNetwork(centreX, centreY, radius, position, positions) == Native
NodesOfDirectedMultiGraph(nodes, edges, options) == Native
PointOnLine(from, to, fraction) == Native

SVGSerialize(picture, prefix, frame) ==
    LET Files == INSTANCE IOUtils
        how == [format |-> "TXT", charset |-> "UTF-8", openOptions |-> <<"WRITE", "CREATE", "TRUNCATE_EXISTING">>]
    IN Files!Serialize(SVGElemToString(picture), prefix \o Files!zeroPadN(frame, 3) \o ".svg", how)
====
