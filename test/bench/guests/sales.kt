// Kotlin's standard library on the collected heap: maps, sequences, sorting, text and regular
// expressions, and a tree of classes with virtual calls.
import kotlin.random.Random

const val ROUNDS = 6

data class Sale(val shop: String, val item: Int, val cents: Int)

sealed interface Term {
    fun value(x: Int): Int
}

data class Literal(val number: Int) : Term {
    override fun value(x: Int) = number
}

data object Variable : Term {
    override fun value(x: Int) = x
}

data class Sum(val left: Term, val right: Term) : Term {
    override fun value(x: Int) = left.value(x) + right.value(x)
}

data class Product(val left: Term, val right: Term) : Term {
    override fun value(x: Int) = left.value(x) * right.value(x)
}

fun Random.nextTerm(depth: Int): Term = when {
    depth == 0 -> if (nextBoolean()) Variable else Literal(nextInt(9))
    nextBoolean() -> Sum(nextTerm(depth - 1), nextTerm(depth - 1))
    else -> Product(nextTerm(depth - 1), nextTerm(depth - 1))
}

fun derive(term: Term): Term = when (term) {
    is Literal -> Literal(0)
    is Variable -> Literal(1)
    is Sum -> Sum(derive(term.left), derive(term.right))
    is Product -> Sum(Product(derive(term.left), term.right), Product(term.left, derive(term.right)))
}

fun calculate(random: Random): Int {
    val slope = derive(derive(random.nextTerm(10)))
    return (1..20).sumOf(slope::value)
}

fun summarize(sales: List<Sale>): Int {
    val totals = sales.groupBy { it.shop to it.item % 16 }.mapValues { (_, its) -> its.sumOf(Sale::cents) }
    val dearest = sales.sortedWith(compareByDescending(Sale::cents).thenBy(Sale::shop)).take(100)
    val runs = sales.asSequence().map(Sale::cents).filter { it % 3 != 0 }.windowed(4).count { it[0] < it[3] }
    return totals.values.max() + dearest.sumOf(Sale::item) + runs + sales.toSet().size
}

fun search(sales: List<Sale>): Int {
    val text = sales.take(4000).joinToString("\n")
    val found = Regex("""shop=(\w+7), item=\d*[05],""").findAll(text).sumOf { it.groupValues[1].length }
    return found + text.lines().map { it.substringAfter('=').uppercase() }.distinct().size
}

fun main() {
    val random = Random(1)
    var hash = 0
    repeat(ROUNDS) {
        val sales = List(20000) { Sale("shop${random.nextInt(300)}", random.nextInt(5000), random.nextInt(9999)) }
        hash = listOf(hash, calculate(random), summarize(sales), search(sales)).hashCode()
    }
    println("kotlin $hash")
}
