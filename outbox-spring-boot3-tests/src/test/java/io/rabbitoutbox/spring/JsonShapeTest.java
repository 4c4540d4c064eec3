package io.rabbitoutbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import io.rabbitoutbox.Codec;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The library's own codec, and the starter's on Boot's mapper, which is Jackson 2 in Boot 3 and Jackson 3 in Boot 4. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class JsonShapeTest {
    record Order(String orderId, long cents) {}

    record Names(String first, String last) {}

    record Basket(List<Order> orders, Names buyer) {}

    record Empty() {}

    record Ticker(
            @JsonProperty("e") String event,
            @JsonProperty("E") long time) {}

    record Renamed(@JsonAlias("total") long cents) {}

    record Added(
            String orderId,
            @JsonSetter(nulls = Nulls.AS_EMPTY) int tip) {}

    @JsonInclude(JsonInclude.Include.NON_DEFAULT)
    record Sparse(String orderId, long cents) {}

    record Dated(@JsonFormat(pattern = "dd.MM.yyyy") LocalDate day) {}

    record Ranked(
            @JsonFormat(shape = JsonFormat.Shape.NUMBER) State state) {}

    record Node(int value, Node next) {}

    @JsonIgnoreProperties("listed")
    record Ignoring(String note, @JsonIgnore int cached, int listed) {}

    record Rest(String note, @JsonAnySetter Map<String, Object> rest) {}

    record Prefixed(
            String note, @JsonUnwrapped(prefix = "buyer_") Names buyer) {}

    record Loose(int size) {
        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        static Loose of(Map<String, Object> all) {
            return new Loose(all.size());
        }
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = Card.class, name = "card"),
        @JsonSubTypes.Type(value = Cash.class, name = "cash")
    })
    interface Payment {}

    record Card(long cents) implements Payment {}

    record Cash() implements Payment {}

    enum State {
        PLACED,
        PAID
    }

    record Values(
            Integer count,
            Byte small,
            Double ratio,
            Float rough,
            BigDecimal amount,
            Boolean flag,
            State state,
            String text,
            UUID uuid,
            URI uri,
            Instant at,
            OffsetDateTime offset,
            LocalDate day,
            LocalDateTime local,
            List<Float> series,
            Object any) {}

    static class Bean {
        public String orderId;
        public long cents;
        public int tries = 3;
    }

    static class Settable {
        long seen;

        public void setCents(long cents) {
            seen += cents;
        }
    }

    static class Flat {
        public String note;

        @JsonUnwrapped
        public Bean order;
    }

    static class Open {
        public String note;
        private final Map<String, Object> rest = new HashMap<>();

        @JsonAnySetter
        void put(String name, Object value) {
            rest.put(name, value);
        }
    }

    private Host host;

    @BeforeAll
    void start() {
        host = Host.of("Jackson").start();
    }

    @AfterAll
    void stop() {
        host.close();
    }

    Stream<Arguments> readable() {
        return Stream.of(
                arguments(Order.class, "{'OrderId':'a','Cents':5}", "", new Order("a", 5)),
                arguments(Order.class, "{'orderId':'a','cents':5,'note':{'x':[1e999]}}", "", new Order("a", 5)),
                arguments(Order.class, "{'cents':5}", "", new Order(null, 5)),
                arguments(Order.class, "{'orderId':1.10,'cents':'5'}", "", new Order("1.10", 5)),
                arguments(Names.class, "{}", "", new Names(null, null)),
                arguments(Basket.class, "{'ORDERS':[{'Cents':5}]}", "orders", List.of(new Order(null, 5))),
                arguments(Empty.class, "{'added':1}", "", new Empty()),
                arguments(Ticker.class, "{'E':5,'e':'trade'}", "", new Ticker("trade", 5)),
                arguments(Renamed.class, "{'Total':5}", "", new Renamed(5)),
                arguments(Added.class, "{'orderId':'a'}", "", new Added("a", 0)),
                arguments(Sparse.class, "{'orderId':'a'}", "", new Sparse("a", 0)),
                arguments(Dated.class, "{'day':'02.01.2020'}", "day", LocalDate.of(2020, 1, 2)),
                arguments(Ranked.class, "{'state':1}", "state", State.PAID),
                arguments(Node.class, "{'value':1,'Next':{'Value':2}}", "", new Node(1, new Node(2, null))),
                arguments(Ignoring.class, "{'note':'a'}", "", new Ignoring("a", 0, 0)),
                arguments(Rest.class, "{'other':5}", "rest", Map.of("other", 5)),
                arguments(Prefixed.class, "{'Buyer_First':'a'}", "buyer", new Names("a", null)),
                arguments(Settable.class, "{'Cents':5}", "seen", 5L),
                arguments(Loose.class, "{'a':1,'A':2}", "size", 2),
                arguments(Payment.class, "{'kind':'card','Cents':5}", "", new Card(5)),
                arguments(Payment.class, "{'cents':5,'kind':'card'}", "", new Card(5)),
                arguments(Payment.class, "{'kind':'cash'}", "", new Cash()),
                arguments(Bean.class, "{'OrderId':'a','Cents':5}", "cents", 5L),
                arguments(Bean.class, "{'cents':5}", "tries", 3),
                arguments(Flat.class, "{'Cents':5}", "order.cents", 5L),
                arguments(Open.class, "{'other':5}", "rest", Map.of("other", 5)),
                arguments(Values.class, "{'ratio':0.10000000000000001}", "ratio", 0.1),
                arguments(Values.class, "{'ratio':'NaN'}", "ratio", Double.NaN),
                arguments(Values.class, "{'rough':0.1}", "rough", 0.1f),
                arguments(Values.class, "{'count':null,'text':''}", "text", ""),
                arguments(Values.class, "{'uri':''}", "uri", URI.create("")),
                arguments(Values.class, "{'any':0.5}", "any", 0.5),
                arguments(Values.class, "{'at':1700000000.123456789}", "at.nano", 123456789),
                arguments(Values.class, "{'day':'2020-01-02T00:00:00'}", "day", LocalDate.of(2020, 1, 2)),
                arguments(
                        Values.class,
                        "{'amount':0.12345678901234567890}",
                        "amount",
                        new BigDecimal("0.12345678901234567890")));
    }

    @ParameterizedTest(name = "{1} as {0}")
    @MethodSource
    void readable(Class<?> type, String json, String property, Object expected) throws IOException {
        for (Codec<?> codec : codecs(type)) {
            Object decoded = codec.decode(bytes(json));
            if (property.isEmpty()) {
                assertThat(decoded).isEqualTo(expected);
            } else {
                assertThat(decoded).extracting(property).isEqualTo(expected);
            }
        }
    }

    Stream<Arguments> undecodable() {
        Stream<Arguments> orders = Stream.of(
                        "{'pattern':'placed','data':{'orderId':'a','cents':5}}",
                        "{'orderId':'a','total':5}",
                        "{}",
                        "{'cents':null}",
                        "{'cents':''}",
                        "{'cents':'null'}",
                        "{'cents':5.5}",
                        "{'cents':true}",
                        "{'cents':9223372036854775808}",
                        "{'cents':5,'Cents':6}",
                        "{'cents':5,'cents':6}",
                        "{'cents':5} {'cents':6}",
                        "null")
                .flatMap(json -> Stream.of(arguments(Order.class, json), arguments(Bean.class, json)));
        Stream<Arguments> values = Stream.of(
                        "'count':2147483648",
                        "'count':''",
                        "'count':' '",
                        "'count':'null'",
                        "'small':200",
                        "'small':'200'",
                        "'ratio':9007199254740993",
                        "'ratio':'9007199254740993'",
                        "'ratio':1e999",
                        "'ratio':1e-999",
                        "'rough':16777217",
                        "'amount':''",
                        "'flag':2",
                        "'flag':''",
                        "'state':1",
                        "'state':'1'",
                        "'state':''",
                        "'uuid':''",
                        "'at':''",
                        "'at':1700000000000",
                        "'offset':1700000000000",
                        "'day':'2020-01-02T23:00:00'",
                        "'local':'2020-01-02T23:00:00Z'",
                        "'series':[0.123456789012]",
                        "'any':{'n':0.12345678901234567890}",
                        "'any':{'n':1,'n':2}")
                .map(json -> arguments(Values.class, "{" + json + "}"));
        Stream<Arguments> others = Stream.of(
                arguments(Names.class, "{'data':{'first':'a'}}"),
                arguments(Basket.class, "{'orders':[{'orderId':'a'}]}"),
                arguments(Basket.class, "{'buyer':{'name':'a'}}"),
                arguments(Payment.class, "{'kind':'card'}"),
                arguments(Settable.class, "{}"),
                arguments(Flat.class, "{'note':'a'}"),
                arguments(long[].class, "[1,null]"),
                arguments(double[].class, "[9007199254740993]"));
        return Stream.of(orders, values, others).flatMap(part -> part);
    }

    @ParameterizedTest(name = "{1} as {0}")
    @MethodSource
    void undecodable(Class<?> type, String json) {
        assertThat(codecs(type))
                .allSatisfy(codec ->
                        assertThatThrownBy(() -> codec.decode(bytes(json))).isInstanceOf(IOException.class));
    }

    @Test
    void aGivenMapperKeepsItsSettingsGetsTheChecksAndIsNotChanged() throws IOException {
        ObjectMapper mapper = new ObjectMapper() {
            private static final long serialVersionUID = 1;
        }.setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        Codec<Order> codec = Codec.json(Order.class, mapper);

        assertThat(codec.decode(bytes("{'Order_Id':'a','cents':5}"))).isEqualTo(new Order("a", 5));
        assertThatThrownBy(() -> codec.decode(bytes("{'order_id':'a'}"))).hasMessageContaining("cents");
        assertThat(mapper.readValue(bytes("{'cents':5.5}"), Order.class)).isEqualTo(new Order(null, 5));
    }

    private List<Codec<?>> codecs(Class<?> type) {
        return List.of(Codec.json(type), host.bean(JsonCodecs.class).of(type));
    }

    private static byte[] bytes(String json) {
        return json.replace('\'', '"').getBytes(UTF_8);
    }
}
