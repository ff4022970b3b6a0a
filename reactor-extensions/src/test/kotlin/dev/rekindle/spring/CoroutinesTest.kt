package dev.rekindle.spring

import java.io.IOException
import java.util.concurrent.ThreadLocalRandom
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.asContextElement
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.emptyFlow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.Test
import org.springframework.cache.annotation.CacheConfig
import org.springframework.cache.annotation.CacheEvict
import org.springframework.cache.annotation.CachePut
import org.springframework.cache.annotation.Cacheable

/** Suspending functions and flows, on two instances. */
class CoroutinesTest {
  /** Each function does what the test hands it. */
  @CacheConfig(cacheNames = ["names"])
  open class Names {
    @Cacheable(key = "#id")
    open suspend fun find(id: Long, body: suspend () -> String?): String? = body()

    @Cacheable(key = "#id", unless = "#result == null")
    open suspend fun findUnlessNull(id: Long, body: suspend () -> String?): String? = body()

    @Cacheable open suspend fun findByDefaultKey(id: Long): String? = "default"

    @CachePut(key = "#id") open suspend fun save(name: String?, id: Long): String? = name

    @CacheEvict(cacheNames = ["names", "flows"], key = "#id")
    open suspend fun delete(id: Long, body: suspend () -> Unit) = body()

    @Cacheable(cacheNames = ["flows"], key = "#id")
    open fun stream(id: Long, body: Flow<Long>): Flow<Long> = body

    @Cacheable(cacheNames = ["flows"], key = "#id")
    open suspend fun streamLater(id: Long, body: Flow<Long>): Flow<Long> = body

    @Cacheable(cacheNames = ["lists"], key = "#id")
    open suspend fun list(id: Long, result: List<Long>): List<Long> = result

    @Cacheable(cacheNames = ["queries"], key = "#query")
    open suspend fun search(query: Query, result: String): String = result
  }

  data class Query(val words: List<String>, val page: Int? = null) {
    val text by lazy { words.joinToString() }
  }

  companion object {
    private val prefix = Apps.newPrefix()
    private val apps = List(2) { Apps.start(prefix, Names::class.java) }

    @JvmStatic @AfterAll fun stop() = apps.forEach { it.close() }
  }

  private val one = apps[0].getBean(Names::class.java)
  private val two = apps[1].getBean(Names::class.java)
  private val id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE)
  private val loads = AtomicInteger()
  private val started = CompletableDeferred<Unit>()
  private val database = CompletableDeferred<String?>()

  private suspend fun slow(): String? {
    loads.incrementAndGet()
    started.complete(Unit)
    return database.await()
  }

  @Test
  fun concurrentMissesRunTheFunctionOnce(): Unit = runBlocking {
    val calls =
      List(100) {
        async(start = CoroutineStart.UNDISPATCHED) {
          (if (it % 2 == 0) one else two).find(id, ::slow)
        }
      }
    started.await()
    database.complete("fresh")

    assertThat(calls.awaitAll()).containsOnly("fresh")
    assertThat(loads).hasValue(1)
  }

  @Test
  fun aLoadOvertakenByAnEvictionIsNotStored(): Unit = runBlocking {
    val overtaken = async { one.find(id, ::slow) }
    started.await()
    two.delete(id) {}
    database.complete("old")
    overtaken.await()

    assertThat(two.find(id) { "fresh" }).isEqualTo("fresh")
  }

  @Test
  fun nullIsRememberedUnlessTheAnnotationSaysOtherwise(): Unit = runBlocking {
    assertThat(one.find(id) { null }).isNull()
    assertThat(two.find(id) { "miss" }).isNull()
    assertThat(one.findUnlessNull(id + 1) { null }).isNull()
    assertThat(two.findUnlessNull(id + 1) { "miss" }).isEqualTo("miss")
  }

  @Test
  fun writesAreDoneWhenTheFunctionReturnsAndTheContinuationIsNoPartOfAKey(): Unit = runBlocking {
    one.save("saved", id)
    assertThat(two.findByDefaultKey(id)).isEqualTo("saved")
    assertThat(one.save(null, id)).isNull()
    assertThat(two.findByDefaultKey(id)).isEqualTo("default")
  }

  @Test
  fun anEvictionSurvivesCancellation(): Unit = runBlocking {
    one.save("old", id)
    val deletion = launch { one.delete(id) { slow() } }
    started.await()
    deletion.cancelAndJoin()
    database.complete(null)

    while (two.find(id) { "fresh" } == "old") yield()
    assertThat(two.find(id) { "later" }).isEqualTo("fresh")
  }

  @Test
  fun theFunctionRunsInItsCallersCoroutineContext(): Unit = runBlocking {
    val tenant = ThreadLocal<String>()
    val seen =
      withContext(CoroutineName("request") + tenant.asContextElement("acme")) {
        one.find(id) { "${currentCoroutineContext()[CoroutineName]?.name} of ${tenant.get()}" }
      }

    assertThat(seen).isEqualTo("request of acme")
  }

  @Test
  fun anExceptionArrivesAsItIsAndIsNotRemembered(): Unit = runBlocking {
    assertThat(runCatching { one.find(id) { throw IOException("down") } }.exceptionOrNull())
      .isInstanceOf(IOException::class.java)
    assertThat(one.find(id) { "fresh" }).isEqualTo("fresh")
  }

  @Test
  fun layeredFunctionsMayShareAKey(): Unit = runBlocking {
    assertThat(one.find(id) { yield().let { one.find(id) { "inner" } } }).isEqualTo("inner")
  }

  @Test
  fun aDataClassIsAKeyByItsState(): Unit = runBlocking {
    val query = Query(listOf("a", "$id"))
    one.search(query, query.text)

    assertThat(two.search(Query(arrayListOf("a", "$id")), "miss")).isEqualTo("a, $id")
    assertThat(two.search(Query(listOf("a, $id")), "other")).isEqualTo("other")
    assertThat(two.search(query.copy(page = 0), "other")).isEqualTo("other")
  }

  @Test
  fun concurrentCollectorsRunAFlowOnce(): Unit = runBlocking {
    val source = flow { emit(slow()!!.toLong()) }
    val calls =
      List(100) {
        async(start = CoroutineStart.UNDISPATCHED) {
          (if (it % 2 == 0) one else two).stream(id, source).toList()
        }
      }
    started.await()
    database.complete("7")

    assertThat(calls.awaitAll()).containsOnly(listOf(7L))
    assertThat(loads).hasValue(1)
  }

  @Test
  fun aFlowOvertakenByAnEvictionIsNotStoredAndAnEmptyOneIsRemembered(): Unit = runBlocking {
    val overtaken = async { one.stream(id, flow { emit(slow()!!.toLong()) }).toList() }
    started.await()
    two.delete(id) {}
    database.complete("7")
    overtaken.await()

    assertThat(two.stream(id, emptyFlow()).toList()).isEmpty()
    assertThat(one.stream(id, flowOf(8)).toList()).isEmpty()
  }

  @Test
  fun flowsAndListsKeepTheirElementType(): Unit = runBlocking {
    val failing = flow { emit(0L).also { throw IOException() } }
    assertThat(runCatching { one.stream(id, failing).toList() }.isFailure).isTrue()
    assertThat(one.stream(id, flowOf(1, 2)).toList()).containsExactly(1L, 2L)
    one.list(id, listOf(3))

    assertThat(two.stream(id, emptyFlow()).toList()).containsExactly(1L, 2L)
    assertThat(two.streamLater(id, emptyFlow()).toList()).containsExactly(1L, 2L)
    assertThat(two.streamLater(id + 1, flowOf(4)).toList()).containsExactly(4L)
    assertThat(two.list(id, listOf())).containsExactly(3L)
  }
}
