import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.TimeWindows;

/** Joins orders with payments, and prints how many pairs each key has had in its window. */
class JoinApp {
    public static void main(String[] arguments) {
        var builder = new StreamsBuilder();
        KStream<String, String> orders = builder.stream("orders");
        KStream<String, String> payments = builder.stream("payments");
        orders.join(payments, (order, payment) -> "", JoinWindows.ofTimeDifferenceWithNoGrace(Duration.ofDays(1)))
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(Duration.ofDays(3650)))
                .count()
                .toStream()
                .foreach((window, count) -> System.out.println("pairs " + window.key() + " " + count));
        var streams = new KafkaStreams(builder.build(), new StreamsConfig(Map.of(
                "application.id", "shop",
                "bootstrap.servers", arguments[0],
                "state.dir", arguments[1],
                "default.key.serde", Serdes.StringSerde.class,
                "default.value.serde", Serdes.StringSerde.class,
                "statestore.cache.max.bytes", 0,
                "commit.interval.ms", 200,
                "session.timeout.ms", 4000,
                "heartbeat.interval.ms", 500)));
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }
}
