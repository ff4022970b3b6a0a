package dev.rekindle.libraries

import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class KotlinValuesTest {
  @JvmInline value class Email(val text: String)

  sealed interface Plan {
    data object Free : Plan

    object Trial : Plan

    data class Paid(val cents: Long) : Plan
  }

  data class Account(
    val isActive: Boolean?,
    val email: Email,
    val plans: List<Plan>,
    val timeout: Duration = 5.seconds,
    val roles: Set<String> = emptySet(),
    val limits: Map<String, IntRange> = buildMap { put("a", 1..3) },
  ) {
    val domain by lazy { email.text.substringAfter('@') }
  }

  @Test
  fun dataClassesValueClassesAndObjectsComeBackEqual() {
    val account = Account(true, Email("a@b"), listOf(Plan.Free, Plan.Trial, Plan.Paid(5)))

    for (hits in Hits.entries) {
      val hit = hits.of(Account::class.java, account)

      assertThat(hit).isEqualTo(account)
      assertThat(hit.domain).isEqualTo("b")
      assertThat(hit.plans[0]).isSameAs(Plan.Free)
    }
  }
}
