-- BUG: two locks are taken in opposite orders. A ticker that knows both keeps the program from ever being idle.
import Control.Concurrent
import Control.Monad
import GHC.Conc (labelThread)
import Kit

main :: IO ()
main = do
  fixed <- isFixed
  [a, b] <- replicateM 2 (newMVar ())
  let named name act = myThreadId >>= (`labelThread` name) >> act
      both x y = withMVar x (\_ -> withMVar y (\_ -> work 1))
  _ <- forkIO (named "ticker" (forever (threadDelay 1000000 >> mapM_ isEmptyMVar [a, b])))
  together [named "transfer" (both a b), named "refund" (if fixed then both a b else both b a)]
