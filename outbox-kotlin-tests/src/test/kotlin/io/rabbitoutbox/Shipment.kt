package io.rabbitoutbox

import java.time.Instant

data class Shipment(
    val id: String,
    val weight: Int,
    val sentAt: Instant?,
    val parts: List<Part> = emptyList(),
    val isUrgent: Boolean = false,
    val tries: Int = 3,
)

data class Part(val name: String, val count: Long = 0)
