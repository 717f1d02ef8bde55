// morph makes the children of an element match some HTML from the server, and
// leaves alone what is the same, so that focus, selection and scrolling survive.
export function morph(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  children(element, template.content);
}

function children(have, want) {
  let old = have.firstChild;
  for (const fresh of [...want.childNodes]) {
    const next = old?.nextSibling;
    if (!old) have.append(fresh);
    else if (identity(old) !== identity(fresh)) old.replaceWith(fresh);
    else if (!old.isEqualNode(fresh)) update(old, fresh);
    old = next;
  }
  while (old) {
    const next = old.nextSibling;
    old.remove();
    old = next;
  }
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key} ${node.dataset?.src}`;

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.dataset.src) return; // its content is loaded apart, and never changes
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // the reader opens and closes
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  children(old, fresh);
}
