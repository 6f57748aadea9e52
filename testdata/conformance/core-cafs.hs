-- A CAF lives, and is evaluated once, while any code that may yet run refers to it: from a
-- frame, a function, a thunk or a static constructor. After that it is collected.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Data.Maybe
import System.IO.Unsafe
import System.Mem
import System.Mem.Weak

{-# NOINLINE made #-}
made :: IORef [(String, Weak (IORef Int))]
made = unsafePerformIO (newIORef [])

{-# NOINLINE cell #-}
cell :: String -> IORef Int
cell name = unsafePerformIO $ do
  r <- newIORef 0
  w <- mkWeakIORef r (pure ())
  r <$ modifyIORef made ((name, w) :)

{-# NOINLINE viaFrame #-}
{-# NOINLINE viaFunction #-}
{-# NOINLINE viaThunk #-}
{-# NOINLINE viaConstructor #-}
{-# NOINLINE viaThread #-}
viaFrame, viaFunction, viaThunk, viaConstructor, viaThread :: IORef Int
viaFrame = cell "frame"
viaFunction = cell "function"
viaThunk = cell "thunk"
viaConstructor = cell "constructor"
viaThread = cell "thread"

{-# NOINLINE bump #-}
bump :: IORef Int -> Int -> IO Int
bump r k = atomicModifyIORef' r (\n -> (n + k, n + k))

{-# NOINLINE table #-}
table :: [Maybe (IORef Int)]
table = [Nothing, Just viaConstructor]

{-# NOINLINE census #-}
census :: IO ()
census = do
  replicateM_ 3 performMajorGC
  readIORef made >>= filterM (fmap isJust . deRefWeak . snd) >>= print . reverse . map fst

-- Takes a value out of the only reference to it, once it is the collector's turn to look.
{-# NOINLINE hold #-}
hold :: a -> IO (IO a)
hold x = newIORef (Just x) >>= \r -> pure (readIORef r >>= \m -> writeIORef r Nothing >> evaluate (fromJust m))

{-# NOINLINE numbers #-}
numbers :: [Integer]
numbers = [1 .. 3000000]

main :: IO ()
main = do
  mapM_ (`bump` 1) [viaFrame, viaFunction, viaThunk, viaConstructor, viaThread]
  k <- length <$> readIORef made
  function <- hold (\n -> bump viaFunction (n + k))
  thunk <- hold (unsafePerformIO (bump viaThunk k))
  constructor <- hold table
  gate <- newEmptyMVar
  out <- newEmptyMVar
  _ <- forkIO (takeMVar gate >>= bump viaThread >>= putMVar out)
  yield
  census
  bump viaFrame k >>= print >> census
  function >>= ($ 1) >>= print >> census
  thunk >>= print >> census
  constructor >>= mapM (`bump` k) . catMaybes >>= print >> census
  putMVar gate k >> takeMVar out >>= print >> yield >> census
  readIORef made >>= print . length
  print (sum numbers) -- 120 MB if its head were kept
