// Other work for Duktape than the script in duktape.c: queens, lists, a matrix, sorting and text.
(function () {
  function queens(size, placed) {
    if (placed.length === size) return 1;
    var found = 0;
    for (var column = 0; column < size; column++) {
      var free = true;
      for (var row = 0; row < placed.length && free; row++) {
        free = placed[row] !== column && Math.abs(placed[row] - column) !== placed.length - row;
      }
      if (free) found += queens(size, placed.concat([column]));
    }
    return found;
  }
  function gcd(a, b) { return b ? gcd(b, a % b) : a }
  function Link(value, next) { this.value = value; this.next = next }
  Link.prototype.sum = function () { return this.value + (this.next ? this.next.sum() : 0) };

  var total = queens(7, []), i, j, k;
  for (i = 0; i < 20000; i++) total += gcd(i * 7919, 104730) & 255;
  for (i = 0; i < 200; i++) {
    var list = null;
    for (j = 0; j < 100; j++) list = j & 1 ? new Link(j, list) : {value: i, next: list, sum: Link.prototype.sum};
    total += list.sum();
  }
  var cells = [];
  for (i = 0; i < 2500; i++) cells[i] = (i << 3 ^ i >> 1) % 17;
  for (i = 0; i < 50; i++) {
    for (j = 0; j < 50; j++) {
      for (k = 0; k < 50; k++) total = total + cells[i * 50 + k] * cells[k * 50 + j] | 0;
    }
  }
  var groups = {};
  for (i = 0; i < 10000; i++) {
    var name = 'name' + i * 31 % 997;
    groups[name] = groups[name] ? groups[name] + 1 : 1;
  }
  return total + JSON.stringify(Object.keys(groups).sort()).split(/e\d/).length;
})
